//! Bounds on bitcode that is read, far above real use. Past one, the refusal names it.

/// Records and their operands in one module.
pub const BITCODE_OPERANDS: usize = 50_000_000;
/// Instructions in one function.
pub const BITCODE_INSTRUCTIONS: usize = 4_000_000;
/// Types within types, and constants within constants.
pub const BITCODE_NESTING: usize = 64;
/// Bytes in the name of a type, a value or an attribute.
pub const BITCODE_NAME: usize = 65_536;
/// Names of metadata in one module, and kinds of metadata.
pub const METADATA_NAMES: usize = 1000;
/// Fields of one abbreviation.
pub const ABBREVIATION_FIELDS: usize = 64;
