package peers;

/** A mutable total, since {@code reduce} would box each partial sum. */
final class Sum {
    long total;

    void add(long item) {
        total += item;
    }
}
