package peers;

import static peers.Work.*;

import io.reactivex.rxjava3.core.Flowable;
import io.reactivex.rxjava3.core.Scheduler;
import io.reactivex.rxjava3.core.Single;
import io.reactivex.rxjava3.schedulers.Schedulers;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Warmup;

/** {@code Flowable}, which has backpressure as a Flux does. */
public class RxJava extends Contender {
    private final Scheduler sending = Schedulers.single();
    private final Scheduler receiving = Schedulers.computation();

    private static Flowable<Long> mixed() {
        return Flowable.range(0, ITEMS).map(Work::mix);
    }

    private static Single<Sum> sum(Flowable<Long> items) {
        return items.collect(Sum::new, Sum::add);
    }

    private void checkSum(Flowable<Long> items) {
        check(sum(items).blockingGet());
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
        checkSum(Flowable.range(0, ITEMS).concatMap(x -> Flowable.range(x, 1)).map(Work::mix));
    }

    @Benchmark
    public void concat_map_1000() {
        checkSum(Flowable.range(0, ITEMS / 1000).concatMap(x -> Flowable.range(x, 1000)).map(Work::mix));
    }

    @Benchmark
    public void flat_map_1() {
        checkSum(Flowable.range(0, ITEMS).flatMap(x -> Flowable.range(x, 1), AT_ONCE).map(Work::mix));
    }

    @Benchmark
    public void flat_map_1000() {
        checkSum(Flowable.range(0, ITEMS / 1000).flatMap(x -> Flowable.range(x, 1000), AT_ONCE).map(Work::mix));
    }

    @Benchmark
    public void async_ready() {
        checkSum(Flowable.range(0, ITEMS).flatMap(x -> Flowable.just(mix(x)), AT_ONCE));
    }

    @Benchmark
    public void async_pending() {
        var queue = new RunQueue();
        var total = new Sum();
        Flowable.range(0, ITEMS)
                .flatMapSingle(x -> Single.<Integer>create(sink -> queue.later(() -> sink.onSuccess(x))), false, AT_ONCE)
                .subscribe(total::add);
        queue.runAll();
        check(total);
    }

    @Benchmark
    public void hop() {
        checkSum(mixed().subscribeOn(sending).observeOn(receiving, false, AT_ONCE));
    }

    /** The report pins the process, so the compiler shares the core and needs longer. */
    @Benchmark
    @Warmup(iterations = 5, time = 1)
    public void hop_one_core() {
        hop();
    }

    @Benchmark
    public void timeout() {
        checkSum(mixed().timeout(60, TimeUnit.SECONDS));
    }

    @Benchmark
    public void group_by() {
        checkSum(mixed().groupBy(Work::key).flatMapSingle(RxJava::sum).map(sum -> mix(sum.total)));
    }

    @Benchmark
    public void mono() {
        record Pair(Long first, Long second) {}
        var total = new Sum();
        for (long x = 0; x < ITEMS; x++) {
            var first = Single.just(x).map(Work::mix).flatMap(y -> Single.just(y >>> 3));
            var pair = first.zipWith(Single.just(x), Pair::new).blockingGet();
            total.add(pair.first ^ pair.second);
        }
        check(total);
    }
}
