//! serde's messages without what they quote from a body, which may be a token, a card number or a whole document.

/// How a message that quotes the body goes on after `invalid type: ` or `invalid value: `, and what stands in for that.
const VALUES: [(&str, &str); 5] = [
    ("string \"", "a string"),
    ("integer `", "an integer"),
    ("floating point `", "a floating point number"),
    ("boolean `", "a boolean"),
    ("character `", "a character"),
];

/// The line and the column stay, and so does a message that a `Deserialize` implementation has worded itself.
pub fn redacted(error: serde_json::Error) -> serde_json::Error {
    without_quotation(&error.to_string()).map_or(error, serde::de::Error::custom)
}

fn without_quotation(message: &str) -> Option<String> {
    // The last one, since the quotation may hold these words too.
    let end = [", expected ", ", there are no "].into_iter().filter_map(|words| message.rfind(words)).max()?;
    let (found, expected) = message.split_at(end);
    if let Some(name) = ["unknown field", "unknown variant"].into_iter().find(|name| found.starts_with(name)) {
        return Some(format!("{name}{expected}"));
    }
    let (problem, value) = found.split_once(": ")?;
    let (_, stand_in) = VALUES.into_iter().find(|(start, _)| value.starts_with(start))?;
    Some(format!("{problem}: {stand_in}{expected}"))
}
