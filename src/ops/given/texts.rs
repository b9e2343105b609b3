//! Lists of strings.

use crate::ops::field::Kind;
use crate::ops::input::given_as_is;
use std::sync::Arc;

/// A list of strings, such as the games of a sweep. Its clones share them.
///
/// It is made from an array, a slice or a vector of strings, or by `collect`.
#[derive(Clone, Debug)]
pub struct Texts(pub(crate) Arc<[String]>);

given_as_is! { Texts => Kind::Texts, }

impl<S: Into<String>> FromIterator<S> for Texts {
    fn from_iter<I: IntoIterator<Item = S>>(texts: I) -> Self {
        Self(texts.into_iter().map(Into::into).collect())
    }
}

impl<S: Into<String>> From<Vec<S>> for Texts {
    fn from(texts: Vec<S>) -> Self {
        texts.into_iter().collect()
    }
}

impl<S: Into<String>, const LEN: usize> From<[S; LEN]> for Texts {
    fn from(texts: [S; LEN]) -> Self {
        texts.into_iter().collect()
    }
}

impl<S: AsRef<str>> From<&[S]> for Texts {
    fn from(texts: &[S]) -> Self {
        texts.iter().map(S::as_ref).collect()
    }
}
