package peer;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.springframework.core.ParameterizedTypeReference;
import org.springframework.http.MediaType;
import org.springframework.http.client.reactive.ReactorClientHttpConnector;
import org.springframework.http.codec.ServerSentEvent;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.reactive.function.client.WebClient;
import org.springframework.web.reactive.function.client.WebClientResponseException;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.http.HttpProtocol;
import reactor.netty.http.client.HttpClient;

/** Makes one call with Spring's WebClient, and reports what came. */
@RestController
class Caller {
    /**
     * @param uploads how many items to send; with 0 the call is a GET
     * @param pause the milliseconds for which the consumer rests at the first item
     */
    record Call(int port, String path, boolean http2, String mediaType, String reader, int uploads, long pause) {}

    /** @param failure an error status, "broken" for any other failure, or null */
    record Report(List<Object> items, String failure) {}

    @PostMapping("/call")
    Mono<Report> call(@RequestBody Call call) {
        var items = new ArrayList<Object>();
        return read(call)
                .concatMap(item -> {
                    items.add(item);
                    return items.size() == 1 ? Mono.delay(Duration.ofMillis(call.pause())) : Mono.empty();
                })
                .then(Mono.just(new Report(items, null)))
                .onErrorResume(error -> Mono.just(new Report(items, describe(error))));
    }

    private static Flux<?> read(Call call) {
        var response = send(call);
        return switch (call.reader()) {
            case "mono" -> response.bodyToMono(Item.class).flux();
            case "flux" -> response.bodyToFlux(Item.class);
            case "number" -> response.bodyToMono(Long.class).flux();
            case "strings" -> response.bodyToFlux(String.class);
            case "events" -> response.bodyToFlux(new ParameterizedTypeReference<ServerSentEvent<String>>() {})
                    .map(event -> Arrays.asList(event.event(), event.id(), event.data()));
            default -> throw new IllegalArgumentException("no reader is called " + call.reader());
        };
    }

    private static WebClient.ResponseSpec send(Call call) {
        var http = HttpClient.create().protocol(call.http2() ? HttpProtocol.H2C : HttpProtocol.HTTP11);
        var client = WebClient.builder()
                .clientConnector(new ReactorClientHttpConnector(http))
                .baseUrl("http://127.0.0.1:" + call.port())
                .build();
        var mediaType = MediaType.parseMediaType(call.mediaType());
        if (call.uploads() == 0) {
            return client.get().uri(call.path()).accept(mediaType).retrieve();
        }
        return client.post().uri(call.path()).contentType(mediaType).body(Item.first(call.uploads()), Item.class).retrieve();
    }

    private static String describe(Throwable error) {
        return error instanceof WebClientResponseException response && response.getStatusCode().isError()
                ? String.valueOf(response.getStatusCode().value())
                : "broken";
    }
}
