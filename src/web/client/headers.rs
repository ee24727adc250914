//! Headers and cookies that are being put together. Errors never repeat a value, which may be a secret.

use super::invalid;
use crate::error::{Error, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use http::header::{AUTHORIZATION, COOKIE, PROXY_AUTHORIZATION};
use http::{HeaderMap, HeaderName, HeaderValue};

#[derive(Clone, Default)]
pub struct Headers {
    pub map: HeaderMap,
    cookies: Vec<(String, String)>,
    /// The first mistake.
    mistake: Option<Error>,
}

impl Headers {
    pub fn append(&mut self, name: impl TryInto<HeaderName>, value: impl TryInto<HeaderValue>) {
        let appended = header(name, value).and_then(|(name, value)| self.map.try_append(name, value).map_err(too_many));
        self.note(appended);
    }

    pub fn append_all(&mut self, headers: &HeaderMap) {
        headers.iter().for_each(|(name, value)| self.append(name, value));
    }

    pub fn set(&mut self, name: impl TryInto<HeaderName>, value: impl TryInto<HeaderValue>) {
        let set = header(name, value).and_then(|(name, value)| self.map.try_insert(name, value).map_err(too_many));
        self.note(set);
    }

    pub fn basic_auth(&mut self, user: &str, password: &str) {
        let credentials = basic_credentials(user, password).map(|value| self.set(AUTHORIZATION, value));
        self.note(credentials);
    }

    pub fn bearer_auth(&mut self, token: &str) {
        self.set(AUTHORIZATION, format!("Bearer {token}"));
    }

    /// RFC 6265 has no escapes, so a value that could pass for a second cookie is refused.
    pub fn cookie(&mut self, name: &str, value: &str) {
        let bare = value.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(value);
        self.note(if HeaderName::try_from(name).is_err() {
            Err(invalid("invalid cookie name"))
        } else if !bare.bytes().all(|byte| byte.is_ascii_graphic() && !br#"",;\"#.contains(&byte)) {
            Err(invalid(format!("the cookie `{name}` may hold only visible ASCII without `\"`, `,`, `;` or `\\`")))
        } else {
            Ok(())
        });
        self.cookies.retain(|(earlier, _)| earlier != name);
        self.cookies.push((name.into(), value.into()));
    }

    pub fn check(&self) -> Result<()> {
        self.mistake.clone().map_or(Ok(()), Err)
    }

    /// These headers and cookies, and those of `defaults` that have other names.
    pub fn over(mut self, defaults: &Self) -> Result<HeaderMap> {
        for name in defaults.map.keys() {
            if !self.map.contains_key(name) {
                defaults.map.get_all(name).iter().for_each(|value| self.append(name, value));
            }
        }
        if !self.cookies.is_empty() || !defaults.cookies.is_empty() {
            let inherited = defaults.cookies.iter().filter(|(name, _)| self.cookies.iter().all(|own| own.0 != *name));
            let pairs = inherited.chain(&self.cookies).map(|(name, value)| format!("{name}={value}").into_bytes());
            let written = self.map.get_all(COOKIE).iter().map(|value| value.as_bytes().to_vec());
            self.set(COOKIE, written.chain(pairs).collect::<Vec<_>>().join(&b"; "[..]));
        }
        self.mistake.map_or(Ok(self.map), Err)
    }

    fn note<T>(&mut self, outcome: Result<T>) {
        self.mistake = self.mistake.take().or(outcome.err());
    }
}

fn header(name: impl TryInto<HeaderName>, value: impl TryInto<HeaderValue>) -> Result<(HeaderName, HeaderValue)> {
    let name: HeaderName = name.try_into().map_err(|_| invalid("invalid header name"))?;
    let unfit = |_| invalid(format!("the value of the header `{name}` may hold only printable ASCII"));
    let mut value: HeaderValue = value.try_into().map_err(unfit)?;
    if matches!(name, AUTHORIZATION | PROXY_AUTHORIZATION | COOKIE) {
        value.set_sensitive(true);
    }
    Ok((name, value))
}

fn too_many(_: http::header::MaxSizeReached) -> Error {
    invalid("too many headers")
}

pub fn basic_credentials(user: &str, password: &str) -> Result<HeaderValue> {
    if user.contains(':') {
        return Err(invalid("a user name for basic authentication cannot hold `:`"));
    }
    let encoded = BASE64_STANDARD.encode(format!("{user}:{password}"));
    Ok(header(AUTHORIZATION, format!("Basic {encoded}"))?.1)
}
