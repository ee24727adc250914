package peers;

import static peers.Work.*;

import java.time.Duration;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Warmup;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

public class Reactor extends Contender {
    private final Scheduler sending = Schedulers.newSingle("a", true);
    private final Scheduler receiving = Schedulers.newSingle("b", true);

    private static Flux<Long> mixed() {
        return Flux.range(0, ITEMS).map(Work::mix);
    }

    private static Mono<Sum> sum(Flux<Long> items) {
        return items.collect(Sum::new, Sum::add);
    }

    private void checkSum(Flux<Long> items) {
        check(sum(items).block());
    }

    @Benchmark
    public void chain() {
        checkSum(mixed().filter(x -> (x & 3) != 0).map(x -> x >>> 3));
    }

    /** A JVM pipeline has no type to erase. */
    @Benchmark
    public void chain_boxed() {
        chain();
    }

    @Benchmark
    public void concat_map_1() {
        checkSum(Flux.range(0, ITEMS).concatMap(x -> Flux.range(x, 1)).map(Work::mix));
    }

    @Benchmark
    public void concat_map_1000() {
        checkSum(Flux.range(0, ITEMS / 1000).concatMap(x -> Flux.range(x, 1000)).map(Work::mix));
    }

    @Benchmark
    public void flat_map_1() {
        checkSum(Flux.range(0, ITEMS).flatMap(x -> Flux.range(x, 1)).map(Work::mix));
    }

    @Benchmark
    public void flat_map_1000() {
        checkSum(Flux.range(0, ITEMS / 1000).flatMap(x -> Flux.range(x, 1000)).map(Work::mix));
    }

    @Benchmark
    public void async_ready() {
        checkSum(Flux.range(0, ITEMS).flatMap(x -> Mono.just(mix(x)), AT_ONCE));
    }

    @Benchmark
    public void async_pending() {
        var queue = new RunQueue();
        var total = new Sum();
        Flux.range(0, ITEMS)
                .flatMap(x -> Mono.<Integer>create(sink -> queue.later(() -> sink.success(x))), AT_ONCE)
                .subscribe(total::add);
        queue.runAll();
        check(total);
    }

    @Benchmark
    public void hop() {
        checkSum(mixed().subscribeOn(sending).publishOn(receiving, AT_ONCE));
    }

    /** The report pins the process, so the compiler shares the core and needs longer. */
    @Benchmark
    @Warmup(iterations = 5, time = 1)
    public void hop_one_core() {
        hop();
    }

    @Benchmark
    public void timeout() {
        checkSum(mixed().timeout(Duration.ofSeconds(60)));
    }

    @Benchmark
    public void group_by() {
        checkSum(mixed().groupBy(Work::key).flatMap(Reactor::sum, KEYS).map(sum -> mix(sum.total)));
    }

    @Benchmark
    public void mono() {
        var total = new Sum();
        for (long x = 0; x < ITEMS; x++) {
            var pair = Mono.just(x).map(Work::mix).flatMap(y -> Mono.just(y >>> 3)).zipWith(Mono.just(x)).block();
            total.add(pair.getT1() ^ pair.getT2());
        }
        check(total);
    }
}
