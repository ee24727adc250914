//! Three slow queries from one event loop: through SQLite, which blocks, and with `DATABASE_URL` set also through
//! PostgreSQL, whose driver does not.

mod support;

use futures::TryStreamExt;
use monoflux::{BoxError, Flux, Mono, Scheduler, ok};
use rusqlite::functions::FunctionFlags;
use std::time::Duration;
use support::Timeline;

fn main() -> Result<(), BoxError> {
    run(sqlite)?.print("1. SQLite on the event loop: the queries take turns");
    run(sqlite_on_a_pool()?)?.print("2. SQLite on a pool: they overlap, a thread each");
    match std::env::var("DATABASE_URL") {
        Ok(url) => {
            run(move || postgres(url.clone()))?.print("3. PostgreSQL on the event loop: they overlap on its one thread")
        }
        Err(_) => println!("\nSet DATABASE_URL to stream rows from PostgreSQL too."),
    }
    Ok(())
}

/// Three rows that take 100 ms each. SQLite has no `pg_sleep`, so the connection brings its own.
fn sqlite() -> Flux<i32> {
    let query = || {
        let connection = rusqlite::Connection::open_in_memory()?;
        connection.create_scalar_function("slowly", 1, FunctionFlags::SQLITE_UTF8, |row| {
            std::thread::sleep(Duration::from_millis(100));
            row.get::<i32>(0)
        })?;
        let mut statement = connection.prepare("SELECT slowly(column1) FROM (VALUES (1), (2), (3))")?;
        statement.query_map([], |row| row.get(0))?.collect::<Result<Vec<i32>, _>>()
    };
    Mono::try_from_fn(query).flat_map_iter(|rows| rows).boxed()
}

fn sqlite_on_a_pool() -> Result<impl Fn() -> Flux<i32> + Clone + Send + Sync, BoxError> {
    let pool = Scheduler::pool("db").core_threads(3).build()?;
    Ok(move || sqlite().subscribe_on(&pool).boxed())
}

fn postgres(url: String) -> Flux<i32> {
    let query = |url: String| async move {
        let (client, connection) = tokio_postgres::connect(&url, tokio_postgres::NoTls).await?;
        // An event loop is a tokio runtime, so this task stays on its thread.
        tokio::spawn(connection);
        let rows = client.query_raw("SELECT n, pg_sleep(0.1) FROM generate_series(1, 3) n", [0; 0]).await?;
        ok(Flux::try_from_stream(rows.into_stream()).try_map(|row| row.try_get(0)).boxed())
    };
    Mono::just(url).try_map_async(query).flat_map_many(|rows| rows).boxed()
}

fn run(query: impl Fn() -> Flux<i32> + Clone + Send + Sync + 'static) -> Result<Timeline, BoxError> {
    let timeline = Timeline::start();
    let lanes = timeline.clone();
    let sum_rows = move |number| {
        let end = lanes.begin(format!("query {number}"));
        query().fold(0, |sum, n| sum + n).do_on_next(|_| end())
    };
    let sums =
        Flux::range(1, 3).flat_map(sum_rows).subscribe_on(Scheduler::new_single("nio")?).collect_list().block()?;
    assert_eq!(sums, [6; 3]);
    Ok(timeline)
}

#[cfg(test)]
#[path = "support/overlap.rs"]
mod overlap;

#[test]
fn sqlite_is_serial_on_the_loop_and_overlaps_on_a_pool() -> Result<(), BoxError> {
    assert_eq!(overlap::most_at_once(&run(sqlite)?), 1);
    let pooled = run(sqlite_on_a_pool()?)?;
    assert_eq!((overlap::most_at_once(&pooled), overlap::threads(&pooled).len()), (3, 3));
    Ok(())
}

#[test]
#[ignore = "needs a PostgreSQL server at DATABASE_URL"]
fn postgres_overlaps_on_the_one_loop_thread() -> Result<(), BoxError> {
    let url = std::env::var("DATABASE_URL")?;
    let timeline = run(move || postgres(url.clone()))?;
    assert_eq!((overlap::most_at_once(&timeline), overlap::threads(&timeline)), (3, ["nio-1".to_owned()].into()));
    Ok(())
}
