//! Why bitcode cannot be read.

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// The byte of the bitcode at which the faulty record starts.
    pub offset: usize,
    pub message: String,
}

pub type Result<T> = std::result::Result<T, Error>;

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}, at byte {} of the bitcode", self.message, self.offset)
    }
}

impl std::error::Error for Error {}
