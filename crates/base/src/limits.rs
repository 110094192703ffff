//! Bounds on the input, far above real use. Past one, the refusal names it.

/// Instructions in one body of the IR.
pub const INSTRUCTIONS: usize = 1_500_000;

/// Calls, branches and loops within one another, once the calls are inlined.
pub const INLINED_NESTING: usize = 2000;
/// Statements and expressions lowered for one body, counting each inlined or unrolled copy.
pub const INLINED_STEPS: usize = 4_000_000;
/// Scalars that are live at each start, arm, exit and end of a branch or loop, summed over one body.
pub const LIVE_AT_BRANCHES: usize = 50_000_000;
/// Scalars that the exits of loops and switches hand on, summed over one body, beyond [`HANDED_PER_INSTRUCTION`].
/// Each exit hands on all that any of them changes, so this can grow as the square of the source.
pub const HANDED_AT_EXITS: usize = 250_000;
pub const HANDED_PER_INSTRUCTION: usize = 8;
/// Iterations of a loop that is unrolled without a count in its `[unroll]`.
pub const UNROLLED_ITERATIONS: usize = 1023;
/// Scalars in one local variable, or in one value that is copied whole.
pub const VALUE_COMPONENTS: usize = 1 << 20;

/// Bytes in one name of a compiled file.
pub const BYTECODE_NAME: usize = 4096;
/// Records in one chunk of reflection data, counting each time that one is shared.
pub const BYTECODE_RECORDS: usize = 200_000;
/// Bytes that the variables of reflection data take once each has its own copy of its type's members.
pub const EXPANDED_REFLECTION: u64 = 64 << 20;
/// Structs within structs, in reflection data.
pub const BYTECODE_TYPE_DEPTH: usize = 32;
/// Branches, loops and calls within each other, in bytecode that is translated.
pub const BYTECODE_NESTING: usize = 256;
/// Elements of one indexable temporary, in bytecode that is translated.
pub const BYTECODE_ARRAY: usize = 65_536;
/// Calls within one another, in DXIL that is translated.
pub const DXIL_CALLS: usize = 32;
/// Input registers, or output registers, for the parameters of one function in a `lib_4_0` to `lib_5_0` library.
pub const FUNCTION_REGISTERS: usize = 1024;
/// Bytes in the shaders of one compressed set.
pub const COMPRESSED_SET: usize = 512 << 20;
/// Bytes in one listing.
pub const LISTING: usize = 256 << 20;

/// Bytes in a source and all that it includes, and in its preprocessed text.
pub const SOURCE_BYTES: usize = 64 << 20;
/// Includes within includes.
pub const INCLUDE_DEPTH: usize = 200;
/// `#include` directives obeyed in one compile.
pub const INCLUDES: usize = 50_000;
/// Parameters of one macro.
pub const MACRO_PARAMETERS: usize = 255;
/// Tokens that macros produce in one compile.
pub const MACRO_EXPANSION: usize = 8_000_000;
/// Uses of macros that are remembered, so that an error inside one can show its definition.
pub const RECORDED_MACRO_USES: usize = 1 << 20;
/// Statements, declarations and expressions within one another. Parentheses alone, and chains of
/// operators or of `else if`, do not count.
pub const NESTING: usize = 128;
/// Errors from the preprocessor and the parser, after which they stop.
pub const SYNTAX_ERRORS: usize = 100;
/// Statements and items that the parser skips, with or without a message, after which it stops.
pub const RECOVERIES: usize = 1000;
/// Warnings and notes from the preprocessor, after which it drops them.
pub const MESSAGES: usize = 10_000;

/// Bytes of files, names and checked functions that one cache keeps between compiles. Past this it starts anew.
pub const CACHE_BYTES: usize = 32 << 20;
/// Bytes of preambles that one cache keeps besides. Past this, the one unused for longest makes way.
pub const PREAMBLE_BYTES: usize = 32 << 20;
/// Bytes in all the caches of one compiler that no compile is using.
pub const IDLE_CACHE_BYTES: usize = 256 << 20;

/// Branches, loops, cases and the values that they pass on, in a shader that is written as GLSL or MSL.
pub const TRANSLATED_CONTROL_FLOW: usize = 10_000;

/// Errors from the type checker, after which it drops them.
pub const ERRORS: usize = 100;
/// Elements of an array, in all its dimensions. This is FXC's own limit.
pub const ARRAY_LENGTH: u32 = 65_536;
/// Overloads of one function.
pub const OVERLOADS: usize = 1000;
/// Scalars and objects in one type.
pub const TYPE_COMPONENTS: u64 = 1 << 22;
/// Scalars in all the constant vectors, arrays and structs of a file.
pub const CONSTANT_COMPONENTS: usize = 1 << 22;
/// Structs, bases and array dimensions within one another.
pub const TYPE_DEPTH: usize = 32;
/// Scalars and strings in the default values of all the uniforms, and in annotations.
pub const DEFAULT_COMPONENTS: u64 = 1 << 22;

/// Namespaces that `using namespace` names.
pub const USED_NAMESPACES: usize = 128;
/// Instances of templates, each needed by the one before.
pub const TEMPLATE_DEPTH: usize = 1024;
/// Instances of templates in one compile.
pub const TEMPLATE_INSTANCES: usize = 50_000;
/// Times that a template's parameters are given arguments, for an instance or to try an overload or a specialisation.
pub const TEMPLATE_SUBSTITUTIONS: usize = 1_000_000;
/// Expressions in the bodies of all instances.
pub const TEMPLATE_EXPRESSIONS: usize = 4_000_000;
/// Levels of nesting in the aliases, variables and signatures that are being instantiated, each for the one before.
pub const TEMPLATE_NESTING: usize = 128;
/// Alias templates within one another that deduction sees through.
pub const ALIASES_IN_PATTERN: usize = 4;

/// Bytes of values, names and code in an effect that is compiled, counting each copy.
pub const EFFECT_SIZE: u64 = 128 << 20;
/// What each type, field, object and state counts towards [`EFFECT_SIZE`].
pub const EFFECT_RECORD: u64 = 128;
/// An effect's global variables, times its distinct shaders and its expressions.
pub const EFFECT_GLOBALS_BY_PROGRAMS: u64 = 25_000_000;

/// Bytes in all the parts of a compiled effect, counting each time that one is shared.
pub const EFFECT_BYTES: usize = 256 << 20;
