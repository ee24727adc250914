package peers;

import java.util.ArrayDeque;

/** The cheapest way for a value to wait once: a queue on the subscriber's own thread, with no lock or timer. */
final class RunQueue {
    private final ArrayDeque<Runnable> jobs = new ArrayDeque<>();

    void later(Runnable job) {
        jobs.add(job);
    }

    void runAll() {
        for (Runnable job; (job = jobs.poll()) != null; ) {
            job.run();
        }
    }
}
