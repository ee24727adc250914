//! Sends five requests at once to a server with one thread, whose handler takes one unit of time, in four ways.

mod support;

use axum::extract::Path;
use axum::{Router, routing::get};
use monoflux::{BoxError, Flux, HttpServer, Mono, Scheduler, WebClient};
use std::thread::sleep;
use std::time::Duration;
use support::Timeline;

const REQUESTS: usize = 5;

/// Does the work of one request, between the start and the end of its lane.
type Handler = fn(Work) -> Mono<()>;

#[derive(Clone)]
struct Work {
    number: usize,
    unit: Duration,
    timeline: Timeline,
    pool: Scheduler,
}

impl Work {
    fn begin(&self) -> impl FnOnce() + Clone + Send + Sync + use<> {
        self.timeline.begin(format!("call {}", self.number))
    }

    fn block(&self) {
        let end = self.begin();
        sleep(self.unit);
        end();
    }
}

fn non_blocking(work: Work) -> Mono<()> {
    let end = work.begin();
    Mono::delay(work.unit).map(|_| end()).boxed()
}

fn blocking(work: Work) -> Mono<()> {
    work.block();
    Mono::just(())
}

/// A `Mono` puts the call off, but runs it on the thread that subscribes.
fn wrapped(work: Work) -> Mono<()> {
    Mono::from_fn(move || work.block()).boxed()
}

fn on_a_pool(work: Work) -> Mono<()> {
    let pool = work.pool.clone();
    wrapped(work).subscribe_on(pool).boxed()
}

fn run(handler: Handler, unit: Duration) -> Result<Timeline, BoxError> {
    let client = WebClient::builder().no_proxy().build()?;
    let timeline = Timeline::start();
    let work = Work {
        number: 0,
        unit,
        timeline: timeline.clone(),
        pool: Scheduler::new_bounded_elastic("worker", REQUESTS, 100),
    };
    let router =
        Router::new().route("/{number}", get(move |Path(number)| handler(Work { number, ..work }).into_json()));
    let event_loop = Scheduler::event_loop("http-nio").threads(1).build()?;
    let server = HttpServer::new(router).run_on(event_loop).bind("127.0.0.1:0")?;
    let address = server.local_addr();
    let call = move |number| client.get(&format!("http://{address}/{number}")).retrieve().to_bodiless_entity();
    Flux::range(1, REQUESTS).flat_map(call).then().block()?;
    Ok(timeline)
}

fn main() -> Result<(), BoxError> {
    let unit = Duration::from_millis(180);
    run(non_blocking, unit)?.print("1. non-blocking, 1 unit");
    run(blocking, unit)?.print("2. blocking, 5 units");
    run(wrapped, unit)?.print("3. blocking inside a Mono, still 5 units");
    run(on_a_pool, unit)?.print("4. blocking on a pool, 1 unit");
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn most_at_once(handler: Handler, unit_millis: u64) -> usize {
        let lanes = run(handler, Duration::from_millis(unit_millis)).unwrap().lanes();
        assert_eq!(lanes.len(), REQUESTS);
        let running_at = |time| lanes.iter().filter(|lane| (lane.start..lane.end).contains(&time)).count();
        lanes.iter().map(|lane| running_at(lane.start)).max().unwrap()
    }

    #[test]
    fn requests_take_turns_when_the_handler_blocks_even_inside_a_mono() {
        assert_eq!([most_at_once(blocking, 50), most_at_once(wrapped, 50)], [1, 1]);
    }

    #[test]
    fn requests_overlap_when_the_handler_waits_or_blocks_on_a_pool() {
        for handler in [non_blocking, on_a_pool] {
            // On a busy machine, the requests may need more than a short unit to arrive.
            assert!([50, 500, 5000].into_iter().any(|unit| most_at_once(handler, unit) == REQUESTS));
        }
    }
}
