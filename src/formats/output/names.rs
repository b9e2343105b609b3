//! The names that a table's function and its parameters may have in each language.

use super::language::Language;
use crate::error::{Error, Result, excerpt};
use std::collections::HashSet;
use std::path::Path;
use std::sync::LazyLock;

/// Each language's keywords, and then the names that its programs or our generated code need.
const CPP_WORDS: &str = "alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t \
    char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue \
    contract_assert decltype default delete do double dynamic_cast else enum explicit export extern false float for \
    friend goto if inline int long mutable namespace new noexcept not not_eq nullptr operator or or_eq private \
    protected public register reinterpret_cast requires return short signed sizeof static static_assert static_cast \
    struct switch template this thread_local throw true try typedef typeid typename typeof union unsigned using \
    virtual void volatile wchar_t while xor xor_eq main std";
const RUST_WORDS: &str = "_ abstract as async await become box break const continue crate do dyn else enum extern \
    false final fn for gen if impl in let loop macro match mod move mut override priv pub ref return self Self static \
    struct super trait true try type typeof unsafe unsized use virtual where while yield main Some None Ok Err";
const PYTHON_WORDS: &str = "False None True and as assert async await break class continue def del elif else except \
    finally for from global if import in is lambda nonlocal not or pass raise return try while with yield Fraction \
    IndexError";

/// What the header that a C++ table includes has taken. The file says how it is written.
static CPP_LIBRARY: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    let lines = include_str!("cpp_names.txt").lines().filter(|line| !line.starts_with('#'));
    lines.flat_map(str::split_whitespace).collect()
});

/// For a file whose own name will not do.
const FALLBACK: &str = "table";

/// The name of a table's function, or the title of its plot.
pub enum Name {
    Given(String),
    OfFile(String),
}

impl Name {
    /// A `given` name is refused if no function of the language can have it.
    pub fn new(given: Option<&str>, file: &Path, language: Option<Language>) -> Result<Self> {
        if let Some(name) = given {
            return match conflict(name, language) {
                Some(cause) => Err(refusal(name, cause)),
                None => Ok(Self::Given(name.into())),
            };
        }
        let stem = file.file_stem().unwrap_or_default().to_string_lossy().replace('-', "_");
        Ok(Self::OfFile(if conflict(&stem, language).is_none() { stem } else { FALLBACK.into() }))
    }

    pub fn text(&self) -> &str {
        let (Self::Given(name) | Self::OfFile(name)) = self;
        name
    }

    /// C++ overloads a function of its library, unless the parameters are alike. Then it does not compile, or worse,
    /// a call such as `toupper(5)` reaches the library's function.
    pub fn of_function(&self, language: Language, parameter_count: usize) -> Result<&str> {
        let name = self.text();
        let clashes = language == Language::Cpp && CPP_LIBRARY.contains(&*format!("{name}/{parameter_count}"));
        match self {
            _ if !clashes => Ok(name),
            Self::Given(_) => Err(refusal(name, "the standard library has a function with such parameters")),
            Self::OfFile(_) => Ok(FALLBACK),
        }
    }
}

fn refusal(name: &str, cause: &str) -> Error {
    Error::invalid(format!("`{}` is not a free identifier: {cause}", excerpt(name))).at("name")
}

/// Why no function or parameter can have this name. `None` if one can.
pub fn conflict(name: &str, language: Option<Language>) -> Option<&'static str> {
    let is_word = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    if !is_word || !name.starts_with(|first: char| !first.is_ascii_digit()) {
        return Some("use ASCII letters, digits and `_`, and no digit first");
    }
    let language = language?;
    let (words, has_reserved_form) = match language {
        Language::Cpp => (CPP_WORDS, matches!(name.as_bytes(), [b'_', b'_' | b'A'..=b'Z', ..])),
        Language::Rust => (RUST_WORDS, false),
        Language::Python => (PYTHON_WORDS, name.len() > 4 && name.starts_with("__") && name.ends_with("__")),
    };
    if words.split(' ').any(|word| word == name) {
        Some("it is a keyword, or the code needs it")
    } else if has_reserved_form {
        Some("the language reserves names of this form")
    } else if language == Language::Cpp && CPP_LIBRARY.contains(name) {
        Some("the standard library defines it")
    } else {
        None
    }
}
