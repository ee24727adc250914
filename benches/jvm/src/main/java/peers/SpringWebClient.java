package peers;

import static peers.Work.*;

import java.net.URI;
import java.util.Objects;
import org.openjdk.jmh.annotations.*;
import org.springframework.http.client.reactive.ReactorClientHttpConnector;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Flux;
import reactor.netty.http.client.HttpClient;
import reactor.netty.resources.ConnectionProvider;
import reactor.netty.resources.LoopResources;

/** Calls the server that the report starts, from one event loop as the Rust clients do. */
public class SpringWebClient extends Contender {
    private static final int CONNECTIONS = 64;

    public record Tick(long id, long price) {}

    private final URI url = URI.create(Objects.requireNonNull(System.getenv("TICK_URL"), "TICK_URL is not set"));
    private final HttpClient netty = HttpClient.create(ConnectionProvider.create("ticks", CONNECTIONS))
            .runOn(LoopResources.create("client", 1, true));
    private final WebClient client = WebClient.builder().clientConnector(new ReactorClientHttpConnector(netty)).build();

    /** This stack takes far longer than an operator to compile. */
    @Benchmark
    @OperationsPerInvocation(REQUESTS)
    @Warmup(iterations = 15, time = 2)
    @Measurement(iterations = 5, time = 1)
    @Fork(value = 1, jvmArgsAppend = "-Dio.netty.leakDetection.level=disabled")
    public void http_get() {
        check(Flux.range(0, REQUESTS)
                .flatMap(x -> client.get().uri(url).retrieve().bodyToMono(Tick.class), CONNECTIONS)
                .collect(Sum::new, (sum, tick) -> sum.add(tick.price))
                .block());
    }
}
