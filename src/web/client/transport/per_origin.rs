//! State that is kept for each origin while it is in use.

use crate::sync::Mutex;
use foldhash::HashMap;
use std::sync::Arc;
use url::{Position, Url};

pub struct PerOrigin<T>(Mutex<HashMap<String, Arc<T>>>);

impl<T> Default for PerOrigin<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> PerOrigin<T> {
    /// The state of the origin of `url`. It may be forgotten once no clone of the result is left.
    pub fn get_or_insert_with(&self, url: &Url, new: impl FnOnce() -> T) -> Arc<T> {
        let (origin, mut origins) = (&url[..Position::BeforePath], self.0.lock());
        if let Some(state) = origins.get(origin) {
            return state.clone();
        }
        // Forgetting idle origins only when the map is full keeps a crawler's cost per request constant.
        if origins.len() == origins.capacity() {
            origins.retain(|_, state| Arc::strong_count(state) > 1);
            let in_use = origins.len();
            origins.reserve(in_use);
        }
        origins.entry(origin.into()).or_insert(Arc::new(new())).clone()
    }
}
