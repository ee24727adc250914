package peer;

import reactor.core.publisher.Flux;

/** What both sides send. `Item::numbered` in the Rust tests makes the same values. */
public record Item(int id, String name, double share) {
    static Item numbered(int id) {
        return new Item(id, "Zürich 부산 " + id, Math.sqrt(id) / 101);
    }

    static Flux<Item> first(int count) {
        return Flux.range(0, count).map(Item::numbered);
    }
}
