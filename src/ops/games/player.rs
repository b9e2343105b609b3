//! The two players.

use crate::ops::answer::IntoValue;
use crate::ops::value::Value;
use std::fmt;

/// The winner of a game under best play. It displays as `first` or `second`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Player {
    /// The one who is to move.
    First,
    /// The other one.
    Second,
}

impl Player {
    pub(super) fn first_if(first_wins: bool) -> Self {
        if first_wins { Self::First } else { Self::Second }
    }
}

impl fmt::Display for Player {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::First => "first",
            Self::Second => "second",
        })
    }
}

impl IntoValue for Player {
    fn into_value(self) -> Value {
        Value::Text(self.to_string())
    }
}
