package peers;

import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.*;
import org.openjdk.jmh.infra.BenchmarkParams;

/** One library. Each of its benchmarks has the name of a workload, and hands its result to {@link #check}. */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@OperationsPerInvocation(Work.ITEMS)
@Warmup(iterations = 5, time = 500, timeUnit = TimeUnit.MILLISECONDS)
@Measurement(iterations = 5, time = 300, timeUnit = TimeUnit.MILLISECONDS)
@Fork(value = 1, jvmArgsPrepend = {"-Xms1g", "-Xmx1g", "-XX:+AlwaysPreTouch", "-XX:+UseParallelGC"})
public abstract class Contender {
    private long expected;

    @Setup
    public void computeExpected(BenchmarkParams params) {
        String benchmark = params.getBenchmark();
        expected = Work.expected(benchmark.substring(benchmark.lastIndexOf('.') + 1));
    }

    void check(Sum result) {
        if (result.total != expected) {
            throw new AssertionError("got " + result.total + " instead of " + expected);
        }
    }
}
