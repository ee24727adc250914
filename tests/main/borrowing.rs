//! Terminals that borrow, transactions, and readers.

use crate::support::*;
use monoflux::{ErrorKind, Flux, Mono, Scheduler, Transactional};
use std::io;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::time::{sleep, timeout};

#[test]
fn a_failing_terminal_cancels_its_upstream() {
    let (cancelled, mut seen) = (Log::new(), Vec::new());
    let note = cancelled.pusher();
    let keep = |n| (n < 2).then(|| seen.push(n)).ok_or("full");
    let error = endless().do_on_cancel(move || note(())).try_for_each(keep).block().unwrap_err();
    assert_eq!((seen, error.to_string(), cancelled.len()), (vec![0, 1], "full".into(), 1));
}

#[test]
fn a_terminal_that_fails_waits_for_the_release_of_its_upstream() {
    on_virtual_time(async {
        let released = Log::new();
        let note = released.pusher();
        let rows = Flux::using_when(Mono::just(()), |()| endless(), |()| after(10, ()).map(note));
        rows.clone().try_for_each(|_| Err("full")).await.unwrap_err();
        assert_eq!(released.len(), 1);
        rows.try_for_each_async(async |_| Err("full")).await.unwrap_err();
        assert_eq!(released.len(), 2);
    });
}

#[test]
fn a_terminal_that_borrows_runs_on_the_caller() {
    guarded(|| {
        let mut names = Vec::new();
        Flux::just(())
            .publish_on(Scheduler::parallel())
            .for_each_local(|()| names.push(thread_name()))
            .block()
            .unwrap();
        assert_eq!(names, ["caller"]);
    });
}

#[test]
fn an_async_terminal_borrows_across_an_await_and_leaves_work_in_flight_running() {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap();
    let mut file = Vec::new();
    let calls = Flux::range(1, 3).flat_map(|n| after(10 * n, n as u8).timeout(ms(50)));
    let written = calls.try_for_each_async(async |byte| {
        sleep(ms(100)).await;
        file.write_u8(byte).await
    });
    runtime.block_on(written).unwrap();
    assert_eq!(file, [1, 2, 3]);
}

#[test]
fn terminals_can_be_spawned() {
    on_virtual_time(async {
        let (mut writer, reader) = tokio::io::duplex(1);
        tokio::spawn(Flux::range(1, 3).try_for_each_async(async move |byte| writer.write_u8(byte).await));
        let read = tokio::spawn(async {
            let mut file = Vec::new();
            Flux::from_reader(reader).for_each_local(|chunk| file.extend(chunk)).await.map(|()| file)
        });
        assert_eq!(read.await.unwrap().unwrap(), [1, 2, 3]);
    });
}

/// Beginning and ending take 10 ms each. A transaction with a negative row can be neither committed nor rolled back.
fn database() -> (Transactional<Vec<i32>>, Log<String>) {
    let log = Log::new();
    let finish = |statement: &'static str| {
        let log = log.clone();
        move |rows: Vec<i32>| {
            let log = log.clone();
            async move {
                sleep(ms(10)).await;
                log.push(format!("{statement} {rows:?}"));
                if rows.contains(&-1) { Err(format!("{statement} failed")) } else { Ok(()) }
            }
        }
    };
    (Transactional::new(after(10, Vec::new()), finish("commit"), finish("rollback")), log)
}

/// Takes 10 ms.
fn insert(database: &Transactional<Vec<i32>>, row: i32, outcome: Result<(), &'static str>) -> Mono<usize> {
    database.run(async move |rows| {
        rows.push(row);
        sleep(ms(10)).await;
        assert_ne!(row, 13, "unlucky");
        outcome.map(|()| rows.len())
    })
}

#[test]
fn a_transaction_is_committed_before_its_value_and_each_attempt_has_its_own() {
    on_virtual_time(async {
        let (database, log) = database();
        assert_eq!(insert(&database, 1, Ok(())).await.unwrap(), 1);
        assert_eq!(insert(&database, 2, Err("conflict")).retry(1).await.unwrap_err().to_string(), "conflict");
        assert_eq!(log.all(), ["commit [1]", "rollback [2]", "rollback [2]"]);
    });
}

#[test]
fn a_failed_commit_or_rollback_is_reported() {
    on_virtual_time(async {
        let (database, _) = database();
        assert_eq!(insert(&database, -1, Ok(())).await.unwrap_err().to_string(), "commit failed");
        let both = insert(&database, -1, Err("conflict")).await.unwrap_err();
        assert_eq!(Vec::from_iter(both.errors().iter().map(ToString::to_string)), ["conflict", "rollback failed"]);
    });
}

#[test]
fn a_transaction_is_ended_once_whenever_it_is_cancelled_or_panics() {
    on_virtual_time(async {
        for (patience, end) in [(5, "rollback []"), (15, "rollback [1]"), (25, "commit [1]")] {
            let (database, log) = database();
            timeout(ms(patience), insert(&database, 1, Ok(()))).await.unwrap_err();
            sleep(ms(100)).await;
            assert_eq!(log.all(), [end]);
        }
        let (database, log) = database();
        assert!(tokio::spawn(insert(&database, 13, Ok(())).into_future()).await.unwrap_err().is_panic());
        sleep(ms(100)).await;
        assert_eq!(log.all(), ["rollback [13]"]);
    });
}

#[test]
fn lines_are_the_same_wherever_the_reads_end() {
    const TEXT: &[u8] = b"f\xc3\xbcr\r\n\nlonger than four\nfive!\n\xff\nlast";
    for cut in 0..=TEXT.len() {
        let lines = Flux::from_lines_or_errors(TEXT[..cut].chain(&TEXT[cut..]), 4);
        let lines = lines.map(|line| line.unwrap_or_else(|error| format!("{error:?}").replace(',', "")[..13].into()));
        let expected = ["für", "", "Limit: line 3", "Limit: line 4", "Decode: line ", "last"];
        assert_eq!(lines.collect_list().block().unwrap(), expected, "cut at {cut}");
    }
}

#[test]
fn an_endless_line_fails_after_the_lines_before_it() {
    on_virtual_time(async {
        let (lines, failure) = signals(Flux::from_lines(b"a\n".chain(tokio::io::repeat(b'x')), 100)).await;
        assert_eq!(lines, ["a"]);
        assert!(failure.unwrap().starts_with("line 2 is longer than 100 bytes"));
        assert_eq!(signals(Flux::from_lines(&b"a\n"[..], usize::MAX)).await, (vec!["a".into()], None));
    });
}

#[test]
fn a_readers_error_follows_its_bytes() {
    on_virtual_time(async {
        let parts = || futures::stream::iter([Ok(&b"a\nb"[..]), Err(io::Error::other("unplugged"))]);
        let broken = || tokio_util::io::StreamReader::new(parts());
        assert_eq!(signals(Flux::from_reader(broken())).await, (vec!["a\nb".into()], Some("unplugged".into())));
        assert_eq!(signals(Flux::from_lines(broken(), 9)).await, (vec!["a".into()], Some("unplugged".into())));
        let twice = Flux::from_reader(tokio::io::empty()).repeat(1).then().await;
        assert_eq!(twice.unwrap_err().kind(), ErrorKind::AlreadyConsumed);
    });
}
