package peers;

import static peers.Work.*;

import io.reactivex.rxjava3.core.Observable;
import io.reactivex.rxjava3.core.Single;
import org.openjdk.jmh.annotations.Benchmark;

/** {@code Observable} has no backpressure, which these synchronous workloads can do without. */
public class RxJavaObservable extends Contender {
    private static Observable<Long> mixed() {
        return Observable.range(0, ITEMS).map(Work::mix);
    }

    private static Single<Sum> sum(Observable<Long> items) {
        return items.collect(Sum::new, Sum::add);
    }

    private void checkSum(Observable<Long> items) {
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
        checkSum(Observable.range(0, ITEMS).concatMap(x -> Observable.range(x, 1)).map(Work::mix));
    }

    @Benchmark
    public void concat_map_1000() {
        checkSum(Observable.range(0, ITEMS / 1000).concatMap(x -> Observable.range(x, 1000)).map(Work::mix));
    }

    @Benchmark
    public void flat_map_1() {
        checkSum(Observable.range(0, ITEMS).flatMap(x -> Observable.range(x, 1)).map(Work::mix));
    }

    @Benchmark
    public void flat_map_1000() {
        checkSum(Observable.range(0, ITEMS / 1000).flatMap(x -> Observable.range(x, 1000)).map(Work::mix));
    }

    @Benchmark
    public void group_by() {
        checkSum(mixed().groupBy(Work::key).flatMapSingle(RxJavaObservable::sum).map(sum -> mix(sum.total)));
    }
}
