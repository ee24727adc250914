package peer;

import java.time.Duration;
import org.springframework.http.HttpStatus;
import org.springframework.http.codec.ServerSentEvent;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** What monoflux's client calls. The Rust tests serve the same paths to {@link Caller}. */
@RestController
class Handlers {
    @GetMapping("/item")
    Mono<Item> item() {
        return Mono.just(Item.numbered(7));
    }

    @GetMapping("/nothing")
    Mono<Item> nothing() {
        return Mono.empty();
    }

    @GetMapping("/items")
    Flux<Item> items(@RequestParam int count) {
        return Item.first(count);
    }

    @GetMapping("/text")
    Mono<String> text(@RequestParam String text) {
        return Mono.just(text);
    }

    @GetMapping("/events")
    Flux<ServerSentEvent<String>> events() {
        var note = ServerSentEvent.builder("é\nsecond line").event("note").id("7").retry(Duration.ofSeconds(2)).build();
        return Flux.just(note, ServerSentEvent.builder("plain").build());
    }

    @GetMapping("/refused")
    Flux<Item> refused() {
        return Mono.delay(Duration.ofMillis(50)).thenMany(Flux.error(new ResponseStatusException(HttpStatus.TOO_MANY_REQUESTS)));
    }

    @GetMapping("/broken")
    Flux<Item> broken() {
        return Item.first(3).concatWith(Mono.delay(Duration.ofMillis(500)).then(Mono.error(new IllegalStateException())));
    }

    /** Counts the items that are right and in their place, after a pause. */
    @PostMapping("/count")
    Mono<Long> count(@RequestBody Flux<Item> items, @RequestParam(defaultValue = "0") long pause) {
        return items.delaySubscription(Duration.ofMillis(pause))
                .index()
                .filter(entry -> entry.getT2().equals(Item.numbered(entry.getT1().intValue())))
                .count();
    }

    @PostMapping("/echo")
    Mono<Item> echo(@RequestBody Mono<Item> item) {
        return item;
    }
}
