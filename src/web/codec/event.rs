use std::sync::Arc;
use std::time::Duration;

/// One event of a `text/event-stream`, received or to be sent.
///
/// ```
/// # use monoflux::ServerSentEvent;
/// let event = ServerSentEvent::new(21.5).with_event("temperature").with_id("7");
/// assert_eq!((event.event(), event.id(), *event.data()), (Some("temperature"), Some("7"), 21.5));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ServerSentEvent<T> {
    pub(super) data: T,
    pub(super) event: Option<String>,
    pub(super) id: Option<Arc<str>>,
    pub(super) retry: Option<Duration>,
}

impl<T> ServerSentEvent<T> {
    /// An event with only its data.
    pub fn new(data: T) -> Self {
        Self { data, event: None, id: None, retry: None }
    }

    /// Sets the event's name. One with a line break cannot be sent, and fails the stream.
    #[must_use]
    pub fn with_event(self, name: impl Into<String>) -> Self {
        Self { event: Some(name.into()), ..self }
    }

    /// Sets the id from which a client resumes. One with a line break or NUL cannot be sent, and fails the stream.
    #[must_use]
    pub fn with_id(self, id: impl Into<Arc<str>>) -> Self {
        Self { id: Some(id.into()), ..self }
    }

    /// Tells the client how long to wait before it reconnects.
    #[must_use]
    pub fn with_retry(self, delay: Duration) -> Self {
        Self { retry: Some(delay), ..self }
    }

    /// The data.
    pub fn data(&self) -> &T {
        &self.data
    }

    /// The data, without the rest.
    pub fn into_data(self) -> T {
        self.data
    }

    /// The event's name. A browser treats an event without one as `message`.
    pub fn event(&self) -> Option<&str> {
        self.event.as_deref()
    }

    /// The id. In a received event it is the last one that the stream has set.
    pub fn id(&self) -> Option<&str> {
        self.id.as_deref()
    }

    /// The reconnection delay, if the stream has set one since the previous event.
    pub fn retry(&self) -> Option<Duration> {
        self.retry
    }

    /// The same event with other data.
    pub fn map<U>(self, f: impl FnOnce(T) -> U) -> ServerSentEvent<U> {
        let Self { data, event, id, retry } = self;
        ServerSentEvent { data: f(data), event, id, retry }
    }
}

impl From<String> for ServerSentEvent<String> {
    fn from(text: String) -> Self {
        Self::new(text)
    }
}

impl From<&str> for ServerSentEvent<String> {
    fn from(text: &str) -> Self {
        Self::new(text.into())
    }
}
