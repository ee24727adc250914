//! An event stream that outlives its connections.

use super::transient::{retry_after, transiently_failed};
use super::{BodyError, ClientResponse, ResponseSpec, invalid, spring_types};
use crate::error::{Error, ErrorKind, Result};
use crate::plumbing::{Flux, Mono};
use crate::retry::{Retry, exhausted};
use crate::sync::{AtomicUsize, Mutex, Ordering::Relaxed};
use crate::web::codec::{
    EVENT_STREAM, EventData, EventOptions, Json, Media, PlainText, Resume, ServerSentEvent, SharedResume,
};
use http::{HeaderValue, StatusCode};
use serde::de::DeserializeOwned;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

const LAST_EVENT_ID: &str = "last-event-id";

/// What browsers wait, more or less.
const DELAY: Duration = Duration::from_secs(3);

/// Keeps `retry: 0` from making a busy loop.
const LEAST_DELAY: Duration = Duration::from_millis(10);

/// Where the delay stops doubling while the server cannot be reached.
const MOST_BACKOFF: Duration = Duration::from_secs(30);

/// Server-sent events that go on, from the last id, when the connection ends or breaks; as a browser's `EventSource`.
///
/// It waits for the server's `retry` delay, and sends the request again with `Last-Event-ID`, whatever its method. A 204
/// completes the stream. The failures that [`Retry::transient_http`] retries are tried again, with the delays of
/// [`Retry::backoff`] up to 30 seconds, or after `Retry-After`; any other ends the stream.
///
/// To notice a connection that has died silently, give the client a `read_timeout` above the server's keep-alive period.
///
/// ```no_run
/// # use monoflux::WebClient;
/// # let client = WebClient::create("http://localhost:8080")?;
/// let prices = client.get("/prices").retrieve().event_source().last_event_id("41").events::<f64>();
/// prices.subscribe(|event| println!("{:?}: {}", event.id(), event.data()));
/// # monoflux::ok(())
/// ```
#[derive(Clone)]
#[must_use = "nothing is sent until its events are subscribed to"]
pub struct EventSource {
    response: ResponseSpec,
    start: Resume,
    max_attempts: usize,
    end_marker: Option<Arc<str>>,
}

impl ResponseSpec {
    /// Reads the body as server-sent events, and reconnects when it ends.
    pub fn event_source(self) -> EventSource {
        let stated = self.request.iter().find_map(|request| request.headers.get(LAST_EVENT_ID));
        let last_event_id = stated.map(|id| String::from_utf8_lossy(id.as_bytes()).into());
        EventSource {
            response: self.accepting(EVENT_STREAM),
            start: Resume { last_event_id, ..Resume::default() },
            max_attempts: 10,
            end_marker: None,
        }
    }
}

impl EventSource {
    /// Starts after the event with this id.
    pub fn last_event_id(mut self, id: &str) -> Self {
        self.start.last_event_id = Some(id.into());
        self
    }

    /// The wait before reconnecting, until the server names its own; 3 seconds by default.
    pub fn retry_delay(mut self, delay: Duration) -> Self {
        self.start.delay = Some(delay);
        self
    }

    /// How often in a row a failed attempt to connect is retried; 10 by default. After that the stream fails with a
    /// `RetryExhausted` error.
    pub fn max_attempts(self, max_attempts: usize) -> Self {
        Self { max_attempts, ..self }
    }

    /// Completes at the event whose data is `marker`, such as `[DONE]`, instead of reconnecting. It is not emitted.
    pub fn until(self, marker: &str) -> Self {
        Self { end_marker: Some(marker.into()), ..self }
    }

    /// The events, with their data read as JSON. Events with blank data are skipped.
    pub fn events<T: DeserializeOwned + Send + 'static>(self) -> Flux<ServerSentEvent<T>> {
        spring_types::suggesting_for::<T, _>("text_events", self.stream::<Json<T>>())
    }

    /// The events, with their data as it was sent.
    pub fn text_events(self) -> Flux<ServerSentEvent<String>> {
        self.stream::<PlainText>()
    }

    fn stream<D: EventData>(self) -> Flux<ServerSentEvent<D::Item>> {
        let subscribe = move || {
            let resume = Arc::new(Mutex::new(self.start.clone()));
            let connecting = Arc::new(Session { source: self.clone(), resume, failures: AtomicUsize::new(0) });
            let waiting = connecting.clone();
            Flux::defer(move || connecting.clone().connect::<D>()).retry_when(Retry::from_errors(move |errors| {
                let waiting = waiting.clone();
                errors.try_map(move |error| waiting.delay_after(error)).concat_map(Mono::delay)
            }))
        };
        Flux::defer(subscribe).boxed()
    }
}

/// One subscription, over all its connections.
struct Session {
    source: EventSource,
    resume: SharedResume,
    /// Attempts that have failed since the last one that connected.
    failures: AtomicUsize,
}

impl Session {
    fn connect<D: EventData>(self: Arc<Self>) -> Flux<ServerSentEvent<D::Item>> {
        let mut spec = self.source.response.clone();
        let last_event_id = self.resume.lock().last_event_id.clone().filter(|id| !id.is_empty());
        spec.request = spec.request.and_then(|mut request| {
            let unfit = |_| invalid("the last event id holds a control character, and cannot be sent in a header");
            match last_event_id {
                Some(id) => {
                    request.headers.insert(LAST_EVENT_ID, HeaderValue::from_bytes(id.as_bytes()).map_err(unfit)?)
                }
                None => request.headers.remove(LAST_EVENT_ID),
            };
            Ok(request)
        });
        spec.response().flat_map_many(move |response| self.read::<D>(response)).boxed()
    }

    fn read<D: EventData>(&self, response: ClientResponse) -> Flux<ServerSentEvent<D::Item>> {
        let media = Media::of(&response.headers);
        if response.status == StatusCode::NO_CONTENT {
            return Flux::empty();
        }
        // Even with an empty body, or a wrong URL would be polled for ever.
        if !media.is_event_stream() {
            return Flux::error(media.mismatch("`text/event-stream`"));
        }
        self.failures.store(0, Relaxed);
        let resume = self.resume.clone();
        let options = EventOptions { end_marker: self.source.end_marker.clone(), resume: Some(resume.clone()) };
        let end = move || if resume.lock().is_finished { Flux::empty() } else { Flux::error(Ended) };
        response.body().events::<D>(options).concat_with(Flux::defer(end)).boxed()
    }

    fn delay_after(&self, error: Error) -> Result<Duration> {
        let delay = self.resume.lock().delay.unwrap_or(DELAY).max(LEAST_DELAY);
        if error.downcast_ref::<Ended>().is_some()
            || error.downcast_ref::<BodyError>().is_some() && error.kind() != ErrorKind::Decode
        {
            return Ok(delay);
        }
        if transiently_failed(&error).is_none() {
            return Err(error);
        }
        let failures = self.failures.fetch_add(1, Relaxed);
        if failures >= self.source.max_attempts {
            return Err(exhausted(failures, error));
        }
        let backoff = Retry::backoff(self.source.max_attempts, delay).max_backoff(MOST_BACKOFF.max(delay));
        Ok(backoff.delay(failures).max(retry_after(&error).unwrap_or_default()))
    }
}

/// The server has ended the body, which for an event stream asks for another.
#[derive(Debug)]
struct Ended;

impl fmt::Display for Ended {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the event stream ended")
    }
}

impl std::error::Error for Ended {}

impl fmt::Debug for EventSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("EventSource").field(&self.response).finish()
    }
}
