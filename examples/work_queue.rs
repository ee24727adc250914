//! Work shared among processes: a NATS JetStream queue as a `Flux`, 8 jobs at once, each acknowledged when it is done.
//!
//! Start `nats-server --jetstream`, and set `NATS_URL` if it is elsewhere. Then:
//!
//! ```sh
//! cargo run --example work_queue -- work &   # as many as you like; kill any of them
//! cargo run --example work_queue -- submit 1000
//! ```
//!
//! The broker hands out again what is not acknowledged in time. So a job may run twice, and must be safe to repeat.

use async_nats::jetstream::consumer::{PullConsumer, pull};
use async_nats::jetstream::stream::{Config, RetentionPolicy, Stream};
use async_nats::jetstream::{self, Message};
use monoflux::{BoxError, Flux, Mono, Shareable, ok};
use std::time::Duration;

const AT_ONCE: usize = 8;

/// Longer than any job, with its wait in a worker's batch.
const ACK_WAIT: Duration = Duration::from_secs(3);

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let url = std::env::var("NATS_URL").unwrap_or_else(|_| "nats://127.0.0.1:4222".into());
    let open = Queue::open(&url, "jobs");
    match (std::env::args().nth(1).as_deref(), std::env::args().nth(2)) {
        (Some("submit"), Some(count)) => open.await?.submit(count.parse()?).await,
        (Some("work"), None) => open.await?.work(process).await,
        _ => Err("usage: work_queue submit COUNT | work_queue work".into()),
    }
}

/// Stands for real work, such as a call to another service.
fn process(job: u64) -> Mono<()> {
    Mono::delay(Duration::from_millis(20)).map(move |_| println!("done {job}")).boxed()
}

struct Queue {
    broker: jetstream::Context,
    stream: Stream,
    subject: String,
}

impl Queue {
    async fn open(url: &str, name: &str) -> Result<Self, BoxError> {
        let broker = jetstream::new(async_nats::connect(url).await?);
        let config = Config { name: name.into(), retention: RetentionPolicy::WorkQueue, ..Config::default() };
        Ok(Self { stream: broker.get_or_create_stream(config).await?, broker, subject: name.into() })
    }

    /// Ends when the broker has stored every job.
    async fn submit(&self, count: u64) -> Result<(), BoxError> {
        let jobs = Flux::range(0, count).zip_with_clone((self.broker.clone(), self.subject.clone()));
        let stored = jobs.try_map_async_unordered(64, async |(job, (broker, subject))| {
            ok(broker.publish(subject, job.to_string().into()).await?.await?)
        });
        Ok(stored.then().await?)
    }

    /// Runs for as long as the queue can be read.
    async fn work(&self, process: impl Fn(u64) -> Mono<()> + Shareable) -> Result<(), BoxError> {
        let config = pull::Config { durable_name: Some("workers".into()), ack_wait: ACK_WAIT, ..Default::default() };
        let workers: PullConsumer = self.stream.get_or_create_consumer("workers", config).await?;
        // A busy Flux stops polling, so a small batch leaves the rest of the queue to other workers.
        let messages = workers.stream().max_messages_per_batch(AT_ONCE).messages().await?;

        let messages: Flux<Message> = Flux::try_from_stream(messages).boxed();
        let outcomes = messages.zip_with_clone(process).map_async_unordered(AT_ONCE, async |(message, process)| {
            process(str::from_utf8(&message.payload)?.parse()?).then().await?;
            message.double_ack().await
        });
        Ok(outcomes.filter_map(Result::err).for_each(|error| eprintln!("a job will be tried again: {error}")).await?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeSet;
    use std::process::Stdio;
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
    use tokio::io::{AsyncBufReadExt, BufReader, Lines};
    use tokio::process::{Child, ChildStdout, Command};

    const JOBS: u64 = 500;
    const DONE_BY_THE_VICTIM: usize = 50;
    const HANG: Duration = Duration::from_secs(60);

    /// Makes the test a worker, which completes this many jobs and then holds on to the ones that it takes.
    const WORKER_QUOTA: &str = "WORK_QUEUE_QUOTA";

    #[tokio::test]
    #[ignore = "needs a NATS server with JetStream at NATS_URL"]
    async fn every_job_is_done_though_a_worker_is_killed() -> Result<(), BoxError> {
        let queue = Queue::open(&std::env::var("NATS_URL")?, "test-jobs").await?;
        match std::env::var(WORKER_QUOTA) {
            Ok(quota) => work_up_to(&queue, quota.parse()?).await,
            Err(_) => tokio::time::timeout(HANG, kill_one_of_two(queue)).await.map_err(|_| "jobs were lost")?,
        }
    }

    async fn work_up_to(queue: &Queue, quota: usize) -> Result<(), BoxError> {
        static TAKEN: AtomicUsize = AtomicUsize::new(0);
        let hold = |job| Mono::never().do_first(move || println!("held {job}")).boxed();
        queue.work(move |job| if TAKEN.fetch_add(1, Relaxed) < quota { process(job) } else { hold(job) }).await
    }

    async fn kill_one_of_two(mut queue: Queue) -> Result<(), BoxError> {
        queue.stream.purge().await?;
        queue.submit(JOBS).await?;

        let mut victim = Worker::start(DONE_BY_THE_VICTIM)?;
        while victim.held.len() < AT_ONCE {
            victim.read().await?;
        }
        let mut survivor = Worker::start(usize::MAX)?;
        while survivor.done.is_empty() {
            survivor.read().await?;
        }
        victim.process.kill().await?;
        while victim.read().await.is_ok() {}
        assert_eq!((victim.done.len(), victim.held.len()), (DONE_BY_THE_VICTIM, AT_ONCE));

        while !(0..JOBS).all(|job| victim.done.contains(&job) || survivor.done.contains(&job)) {
            survivor.read().await?;
        }
        // The broker deletes a job when it is acknowledged.
        while queue.stream.info().await?.state.messages > 0 {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        Ok(())
    }

    struct Worker {
        process: Child,
        output: Lines<BufReader<ChildStdout>>,
        done: BTreeSet<u64>,
        held: BTreeSet<u64>,
    }

    impl Worker {
        fn start(quota: usize) -> Result<Self, BoxError> {
            let mut this_test = Command::new(std::env::current_exe()?);
            this_test.args(["--ignored", "--nocapture", "--quiet"]).env(WORKER_QUOTA, quota.to_string());
            let mut process = this_test.stdout(Stdio::piped()).kill_on_drop(true).spawn()?;
            let output = BufReader::new(process.stdout.take().ok_or("no output")?).lines();
            Ok(Self { process, output, done: BTreeSet::new(), held: BTreeSet::new() })
        }

        async fn read(&mut self) -> Result<(), BoxError> {
            match self.output.next_line().await?.ok_or("the worker has ended")?.split_once(' ') {
                Some(("done", job)) => self.done.insert(job.parse()?),
                Some(("held", job)) => self.held.insert(job.parse()?),
                _ => false,
            };
            Ok(())
        }
    }
}
