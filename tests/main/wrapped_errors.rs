//! Errors inside other errors.

use crate::support::*;
use monoflux::{BoxError, Error, ErrorKind, Flux, Mono, Retry, Scheduler, flux, mono};

/// It cannot be cloned.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("disk full")]
struct DiskFull;

#[derive(Debug, thiserror::Error)]
enum Service {
    #[error("the service failed")]
    Source(#[source] Error),
    #[error(transparent)]
    Transparent(Error),
}

fn exhausted(error: Error) -> Error {
    Mono::<()>::error(error).retry_when(Retry::max(1)).block().unwrap_err()
}

fn first_of_two(error: Error) -> Error {
    Flux::<()>::concat_delay_error([Flux::error(error), Flux::error("second")]).block_last().unwrap_err()
}

/// Those that `downcast` can take off.
const OPEN_WRAPPERS: [fn(Error) -> Error; 6] = [
    |error| Error::new(anyhow::Error::from(error)),
    |error| anyhow::Error::from(error).context("loading").into(),
    |error| std::io::Error::other(error).into(),
    |error| Mono::<()>::error(error).checkpoint("saving").block().unwrap_err(),
    exhausted,
    first_of_two,
];

const CLOSED_WRAPPERS: [fn(Error) -> Error; 3] = [
    |error| Error::new(Service::Source(error)),
    |error| Error::new(Service::Transparent(error)),
    |error| BoxError::from(anyhow::Error::from(error)).into(),
];

fn late() -> Error {
    Error::of_kind(ErrorKind::Timeout, DiskFull)
}

#[test]
fn the_kind_and_the_cause_survive_any_two_wrappers_and_the_cause_is_printed_once() {
    let wrappers = || OPEN_WRAPPERS.into_iter().chain(CLOSED_WRAPPERS);
    for (inner, outer) in wrappers().flat_map(|inner| wrappers().map(move |outer| (inner, outer))) {
        let error = outer(inner(late()));
        assert!(matches!(error.kind(), ErrorKind::Timeout | ErrorKind::RetryExhausted | ErrorKind::Multiple));
        assert_eq!((error.underlying().kind(), error.downcast_ref()), (ErrorKind::Timeout, Some(&DiskFull)));
        for report in [format!("{error:#}"), format!("{error:?}"), format!("{:#}", anyhow::Error::from(error))] {
            assert_eq!(report.matches("disk full").count(), 1, "{report}");
        }
    }
}

#[test]
fn a_domain_error_is_found_in_anyhow_however_that_enters_a_pipeline() {
    fn fail() -> anyhow::Result<()> {
        Err(DiskFull.into())
    }
    let pipelines = [
        Mono::error(fail().unwrap_err()),
        Mono::try_from_fn(fail).boxed(),
        Mono::just(()).try_map(|()| fail()).boxed(),
        Mono::just(()).try_map_async(async |()| fail()).boxed(),
        Mono::error("other").on_error_map(|_| fail().unwrap_err().context("saving")).boxed(),
        mono! { Ok(fail()?) },
        flux! { yield fail()? }.then().boxed(),
    ];
    for pipeline in pipelines {
        assert_eq!(pipeline.block().unwrap_err().downcast().ok(), Some(DiskFull));
    }
}

#[test]
fn an_error_is_taken_out_only_by_its_sole_owner() {
    for (inner, outer) in OPEN_WRAPPERS.into_iter().flat_map(|inner| OPEN_WRAPPERS.map(|outer| (inner, outer))) {
        let cause = late();
        let error = outer(inner(cause.clone())).downcast::<DiskFull>().unwrap_err();
        drop(cause);
        let error = error.downcast::<std::fmt::Error>().unwrap_err();
        assert_eq!(error.downcast().ok(), Some(DiskFull));
    }
    for wrap in CLOSED_WRAPPERS {
        assert_eq!(wrap(late()).downcast::<DiskFull>().unwrap_err().kind(), ErrorKind::Timeout);
    }
}

#[test]
fn no_operator_or_thread_keeps_a_clone_of_the_error_that_it_has_delivered() {
    let routes: [fn(Mono<()>) -> Mono<()>; 8] = [
        |failing| failing.subscribe_on(Scheduler::parallel()).boxed(),
        |failing| failing.publish_on(Scheduler::bounded_elastic()).boxed(),
        |failing| failing.flux().subscribe_on(Scheduler::parallel()).publish_on(Scheduler::single()).then().boxed(),
        |failing| {
            Flux::range(0, 3).flat_map(move |_| failing.clone().subscribe_on(Scheduler::parallel())).then().boxed()
        },
        |failing| failing.delay_subscription(ms(0)).timeout(PATIENCE).retry_when(Retry::max(1)).boxed(),
        |failing| failing.zip_with(Mono::<()>::never()).then().boxed(),
        |failing| failing.flux().buffer_timeout(2, PATIENCE).then().boxed(),
        |failing| Mono::using_when(Mono::just(()), |()| failing, |()| Mono::just(())).boxed(),
    ];
    guarded(move || {
        for (row, route) in routes.iter().enumerate() {
            for _ in 0..200 {
                let failing = route(Mono::try_from_fn(|| Err(DiskFull)).boxed());
                assert!(failing.clone().block().unwrap_err().downcast::<DiskFull>().is_ok(), "row {row}");
                let taken = failing
                    .then_return(false)
                    .on_error_resume(|error| Mono::just(error.downcast::<DiskFull>().is_ok()));
                assert!(taken.block().unwrap(), "row {row}, in a fallback");
            }
        }
    });
}
