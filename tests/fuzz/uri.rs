//! URI templates: whatever a value holds, the URL is the one for a harmless word, with the escaped value in its place.

use monoflux::http::Response;
use monoflux::reqwest::Url;
use monoflux::{ErrorKind, Mono, RequestSpec, WebClient};

pub const SEPARATOR: u8 = 0xff;

const BASES: [&str; 3] = ["http://shop", "http://shop/api/", "https://shop:8443/api?key=1"];
const WORDS: [&str; 2] = ["zq0qz", "zq1qz"];

/// The first byte chooses the base URL. The rest is a template and the values of `{a}` and `{b}`, between separators.
pub fn check(input: &[u8]) {
    let Some((&base, rest)) = input.split_first() else { return };
    let mut texts = rest.splitn(3, |&byte| byte == SEPARATOR).map(String::from_utf8_lossy);
    let [template, a, b] = [(); 3].map(|()| texts.next().unwrap_or_default());
    let echo =
        WebClient::builder().exchange_function(|request| Mono::just(Response::new(request.url().to_string()).into()));
    let client = echo.base_url(BASES[usize::from(base) % BASES.len()]).build().unwrap();
    let request = |[a, b]: [&str; 2]| {
        let request = client.get(&template).uri_vars(template.matches("{b}").map(|_| b));
        if template.contains("{a}") { request.uri_var("a", a) } else { request }
    };

    let (values, harmless) = ([&*a, &*b], sent_to(request(WORDS)));
    let actual = sent_to(request(values));
    let Some(harmless) = harmless.filter(|_| !template.contains("zq")) else { return };
    // A variable in the authority is there to choose the server, and the URL parser normalizes it.
    if chooses_the_server(&template) {
        return;
    }
    let Some(actual) = actual else {
        let may_leave_its_segment = |value: &&str| matches!(*value, "" | "." | "..");
        return assert!(values.iter().any(may_leave_its_segment), "{template:?} refuses {values:?}");
    };
    // The URL parser keeps a segment like `c:`, as a Windows drive, where the template's own `..` would remove another.
    let is_drive = |segment: &str| matches!(segment.as_bytes(), [letter, b':'] if letter.is_ascii_alphabetic());
    if template.to_lowercase().replace("%2e", ".").contains("/..") && actual.path().split('/').any(is_drive) {
        return assert_eq!(actual.origin(), harmless.origin());
    }
    let pieces = harmless.as_str().split(WORDS[0]).map(|piece| piece.replace(WORDS[1], &escaped(&b)));
    assert_eq!(actual.as_str(), Vec::from_iter(pieces).join(&escaped(&a)), "{template:?} with {values:?}");

    let extended = sent_to(request(values).query_param(&a, &b)).unwrap();
    let pairs = |url: &Url| Vec::from_iter(url.query_pairs().into_owned());
    assert_eq!(pairs(&extended), [pairs(&actual), vec![(a.to_string(), b.to_string())]].concat());
    assert_eq!((extended.origin(), extended.path()), (actual.origin(), actual.path()));
}

/// `None` if the request is refused.
fn sent_to(request: RequestSpec) -> Option<Url> {
    match futures::executor::block_on(request.retrieve().body_to_text().into_future()) {
        Ok(url) => Some(url.parse().unwrap()),
        Err(error) if error.kind() == ErrorKind::InvalidInput => None,
        Err(error) => panic!("{error}"),
    }
}

fn chooses_the_server(template: &str) -> bool {
    let Some((scheme, rest)) = template.split_once("://").filter(|(scheme, _)| !scheme.contains(['/', '?', '#']))
    else {
        return false;
    };
    scheme.contains('{') || rest.trim_start_matches('/').split(['/', '?', '#']).next().unwrap().contains('{')
}

fn escaped(value: &str) -> String {
    let is_unreserved = |byte: u8| byte.is_ascii_alphanumeric() || b"-._~".contains(&byte);
    value
        .bytes()
        .map(|byte| if is_unreserved(byte) { char::from(byte).into() } else { format!("%{byte:02X}") })
        .collect()
}
