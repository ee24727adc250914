//! What users must be able to write.

use monoflux::{BoxError, Context, Disposable, Error, Flux, Mono, Scheduler};
use std::cell::Cell;
use std::fmt::Debug;
use std::sync::Arc;

#[test]
fn public_types_are_shareable_even_for_items_that_are_not() {
    fn shareable<T: Clone + Send + Sync + Debug>() {}
    struct OnlySend(#[expect(dead_code)] Cell<u8>);
    shareable::<(Flux<OnlySend>, Mono<OnlySend>, Error, Context, Scheduler, Disposable)>();
    assert_eq!(Flux::just(Cell::new(1)).concat_with(Flux::from_iter([Cell::new(2)])).block_last().unwrap().get(), 2);
    assert_eq!(size_of::<Error>(), size_of::<usize>());
}

#[test]
fn closures_can_move_what_they_captured() {
    let service = Arc::new(String::from("user"));
    let names = Flux::range(1, 2).zip_with_clone(service).map_async(async |(id, service)| format!("{service} {id}"));
    let pairs = names.flat_map(|name| Mono::just(7).map(move |orders| (name, orders)));
    assert_eq!(pairs.block_last().unwrap(), ("user 2".to_owned(), 7));
}

#[test]
fn branches_unify_and_results_borrow_nothing() {
    fn check(text: &str, scheduler: &Scheduler) -> Mono<usize> {
        let checked = if text.is_empty() { Mono::error(text.to_owned()) } else { Mono::just(text.len()) };
        checked.log(text).subscribe_on(scheduler).boxed()
    }
    let length = check(&String::from("abc"), &Scheduler::immediate());
    assert_eq!(length.block().unwrap(), 3);
}

#[tokio::test]
async fn monos_join_inside_a_spawned_task() {
    let task = tokio::spawn(async {
        let (text, number) = (Mono::just("a").map(str::to_uppercase), Flux::range(1, 3).fold(0, |sum, n| sum + n));
        tokio::try_join!(text.into_future(), async { number.await })
    });
    assert_eq!(task.await.unwrap().unwrap(), ("A".to_owned(), 6));
}

#[test]
fn errors_convert_with_the_question_mark() {
    let parse = || Mono::just("x").try_map(|text| monoflux::ok(text.parse::<i32>()? + 1));
    let through_anyhow = || -> anyhow::Result<i32> { Ok(parse().block()?) };
    let through_box = || -> Result<i32, BoxError> { Ok(parse().block()?) };
    assert_eq!(through_anyhow().unwrap_err().to_string(), through_box().unwrap_err().to_string());
    assert!(Mono::just(1).try_map(|_| Err::<i32, _>(anyhow::anyhow!("any"))).block().is_err());
}

#[test]
fn a_range_may_reach_the_end_of_its_type_but_not_pass_it() {
    assert_eq!(Flux::range(254_u8, 2).collect_list().block().unwrap(), [254, 255]);
    assert!(std::panic::catch_unwind(|| drop(Flux::range(254_u8, 3))).is_err());
    assert!(std::panic::catch_unwind(|| drop(Flux::range(0, -1))).is_err());
}
