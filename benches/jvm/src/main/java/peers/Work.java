package peers;

import java.util.Arrays;
import java.util.stream.LongStream;

/** The sizes and functions of the Rust benchmarks, and the result that each workload must give. */
final class Work {
    static final int ITEMS = 1_000_000;
    static final int AT_ONCE = 256;
    static final int KEYS = 1000;
    static final int REQUESTS = 6400;
    static final long PRICE = 7;

    private Work() {}

    static long mix(long x) {
        return (x ^ (x >>> 7)) * 0x9E3779B97F4A7C15L;
    }

    static int key(long x) {
        return (int) ((x >>> 32) % KEYS);
    }

    static long expected(String workload) {
        LongStream items = LongStream.range(0, ITEMS);
        return switch (workload) {
            case "chain", "chain_boxed" -> items.map(Work::mix).filter(x -> (x & 3) != 0).map(x -> x >>> 3).sum();
            case "concat_map_1", "flat_map_1", "async_ready", "hop", "hop_one_core", "timeout" ->
                items.map(Work::mix).sum();
            case "concat_map_1000", "flat_map_1000" -> items.map(x -> mix(x / 1000 + x % 1000)).sum();
            case "async_pending" -> items.sum();
            case "group_by" -> {
                long[] sums = new long[KEYS];
                items.map(Work::mix).forEach(x -> sums[key(x)] += x);
                yield Arrays.stream(sums).map(Work::mix).sum();
            }
            case "mono" -> items.map(x -> (mix(x) >>> 3) ^ x).sum();
            case "http_get" -> REQUESTS * PRICE;
            default -> throw new IllegalArgumentException("no workload is named " + workload);
        };
    }
}
