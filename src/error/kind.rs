//! The kinds of error.

/// What went wrong, in a form that code can match on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An error of your own; [`downcast_ref`](crate::Error::downcast_ref) gives it back.
    Other,
    /// A time limit passed.
    Timeout,
    /// A value was needed, and the source completed without one.
    NoSuchElement,
    /// One item was expected, and a second came.
    TooManyElements,
    /// The source completed before the position that was asked for.
    IndexOutOfBounds,
    /// Items came faster than they were taken, and a bounded buffer ran out.
    Overflow,
    /// A [`Retry`](crate::Retry) gave up; [`underlying`](crate::Error::underlying) gives the last failure.
    RetryExhausted,
    /// Several delayed errors; [`errors`](crate::Error::errors) gives them.
    Multiple,
    /// A one-shot source was subscribed to for the second time.
    AlreadyConsumed,
    /// Boxed pipelines are nested in each other beyond the limit, as by a recursion without an end.
    TooDeep,
    /// A closure panicked on another thread.
    Panic,
    /// A producer left, or a shared connection was cut, without ending its stream.
    Abandoned,
    /// A scheduler was full or shut down.
    Rejected,
    /// `block()` was called where it could stall or deadlock an event loop.
    BlockingRefused,
    /// A setting, a URL or a request body cannot be used.
    InvalidInput,
    /// No connection to the server could be made.
    Connect,
    /// The request failed between connecting and the response's headers.
    Request,
    /// The server answered with an error status.
    Status,
    /// The body's media type is not one that the decoder reads.
    ContentType,
    /// A body or a line is malformed, or does not fit the requested type.
    Decode,
    /// The body ended early.
    Truncated,
    /// A body, an element or a line is larger than its limit, or too many requests are waiting for a connection.
    Limit,
}
