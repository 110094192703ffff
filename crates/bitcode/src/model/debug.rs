//! The nodes of debug information. One table gives each kind's fields, for the reader, the writer and the printer.

use super::value::{FunctionId, InstId, MetaId, MetaKind, Value};

/// What a field holds, and how text shows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    /// Metadata, or null.
    Node,
    /// Metadata that is never null, so its number is stored as it is.
    Scope,
    /// A string, or null for an empty one.
    Text,
    Number,
    /// Text shows it with a sign.
    Count,
    /// With its sign in the lowest bit.
    Signed,
    Bool,
    /// One of DWARF's constants, which have names.
    Named(&'static [(u64, &'static str)]),
    Flags,
}

impl Form {
    pub(crate) fn is_metadata(self) -> bool {
        matches!(self, Form::Node | Form::Scope | Form::Text)
    }
}

pub(crate) struct FieldInfo {
    pub name: &'static str,
    pub form: Form,
    /// Text shows it even if it is zero or null.
    pub is_always_shown: bool,
}

macro_rules! kinds {
    ($($kind:ident $code:literal { $($name:ident: $form:expr $(=> $always:ident)?),* })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u8)]
        pub enum DebugKind { $($kind = $code,)* }

        impl DebugKind {
            pub(crate) fn from_code(code: u32) -> Option<DebugKind> {
                match code {
                    $($code => Some(DebugKind::$kind),)*
                    _ => None,
                }
            }

            /// In the order of its record.
            pub(crate) fn fields(self) -> &'static [FieldInfo] {
                use Form::*;
                match self {
                    $(DebugKind::$kind => const { &[$(FieldInfo {
                        name: stringify!($name),
                        form: $form,
                        is_always_shown: !concat!($(stringify!($always))?).is_empty(),
                    }),*] },)*
                }
            }
        }
    };
}

kinds! {
    Location 7 { line: Number => always, column: Number, scope: Scope, inlinedAt: Node }
    Subrange 13 { count: Count => always, lowerBound: Signed }
    Enumerator 14 { value: Signed => always, name: Text => always }
    BasicType 15 { tag: Named(TAGS), name: Text, size: Number, align: Number, encoding: Named(ENCODINGS) }
    File 16 { filename: Text => always, directory: Text => always }
    DerivedType 17 {
        tag: Named(TAGS), name: Text, file: Node, line: Number, scope: Node, baseType: Node => always, size: Number,
        align: Number, offset: Number, flags: Flags, extraData: Node
    }
    CompositeType 18 {
        tag: Named(TAGS), name: Text, file: Node, line: Number, scope: Node, baseType: Node, size: Number, align: Number,
        offset: Number, flags: Flags, elements: Node, runtimeLang: Named(LANGUAGES), vtableHolder: Node,
        templateParams: Node, identifier: Text
    }
    SubroutineType 19 { flags: Flags, types: Node => always }
    CompileUnit 20 {
        language: Named(LANGUAGES), file: Node => always, producer: Text, isOptimized: Bool, flags: Text,
        runtimeVersion: Number => always, splitDebugFilename: Text, emissionKind: Number => always, enums: Node,
        retainedTypes: Node, subprograms: Node, globals: Node, imports: Node, dwoId: Number
    }
    Subprogram 21 {
        scope: Node => always, name: Text, linkageName: Text, file: Node, line: Number, type: Node, isLocal: Bool,
        isDefinition: Bool, scopeLine: Number, containingType: Node, virtuality: Number, virtualIndex: Number,
        flags: Flags, isOptimized: Bool, function: Node, templateParams: Node, declaration: Node, variables: Node
    }
    LexicalBlock 22 { scope: Node => always, file: Node, line: Number, column: Number }
    LexicalBlockFile 23 { scope: Node => always, file: Node, discriminator: Number => always }
    Namespace 24 { scope: Node => always, file: Node, name: Text, line: Number }
    TemplateTypeParameter 25 { name: Text, type: Node => always }
    TemplateValueParameter 26 { tag: Named(TAGS), name: Text, type: Node, value: Node => always }
    GlobalVariable 27 {
        scope: Node => always, name: Text, linkageName: Text, file: Node, line: Number, type: Node, isLocal: Bool,
        isDefinition: Bool, variable: Node, declaration: Node
    }
    LocalVariable 28 {
        tag: Named(TAGS), scope: Node => always, name: Text, file: Node, line: Number, type: Node, arg: Number,
        flags: Flags
    }
    // All of its numbers are operations and their operands.
    Expression 29 {}
    ImportedEntity 31 { tag: Named(TAGS), scope: Node => always, entity: Node, line: Number, name: Text }
}

macro_rules! constants {
    ($($table:ident $prefix:literal { $($name:ident $text:literal $value:literal)* })*) => {
        /// DWARF's constants, and LLVM's flags.
        pub mod dwarf {
            $($(pub const $name: u64 = $value;)*)*
        }
        $(pub(crate) const $table: &[(u64, &str)] = &[$((dwarf::$name, concat!($prefix, $text))),*];)*
    };
}

constants! {
    TAGS "DW_TAG_" {
        ARRAY "array_type" 0x01  CLASS "class_type" 0x02  ENUMERATION "enumeration_type" 0x04
        IMPORTED_DECLARATION "imported_declaration" 0x08  MEMBER "member" 0x0d  POINTER "pointer_type" 0x0f
        REFERENCE "reference_type" 0x10  STRUCTURE "structure_type" 0x13  TYPEDEF "typedef" 0x16
        INHERITANCE "inheritance" 0x1c  BASE_TYPE "base_type" 0x24  CONST "const_type" 0x26
        TEMPLATE_VALUE "template_value_parameter" 0x30  VOLATILE "volatile_type" 0x35  RESTRICT "restrict_type" 0x37
        IMPORTED_MODULE "imported_module" 0x3a  AUTO_VARIABLE "auto_variable" 0x100  ARG_VARIABLE "arg_variable" 0x101
    }
    ENCODINGS "DW_ATE_" {
        BOOLEAN "boolean" 2  FLOAT "float" 4  SIGNED "signed" 5  SIGNED_CHAR "signed_char" 6  UNSIGNED "unsigned" 7
        UNSIGNED_CHAR "unsigned_char" 8
    }
    LANGUAGES "DW_LANG_" { C_PLUS_PLUS "C_plus_plus" 4 }
    OPERATIONS "DW_OP_" { DEREF "deref" 0x06  PLUS "plus" 0x22  BIT_PIECE "bit_piece" 0x9d }
    // The first is a field of two bits, which are the next two alone.
    FLAGS "DIFlag" {
        PUBLIC "Public" 3  PRIVATE "Private" 1  PROTECTED "Protected" 2  FORWARD "FwdDecl" 0x4
        ARTIFICIAL "Artificial" 0x40  EXPLICIT "Explicit" 0x80  PROTOTYPED "Prototyped" 0x100
        OBJECT_POINTER "ObjectPointer" 0x400  VECTOR "Vector" 0x800  STATIC_MEMBER "StaticMember" 0x1000
    }
}

/// The value of a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DebugField {
    Node(MetaId),
    Number(u64),
}

impl From<MetaId> for DebugField {
    fn from(id: MetaId) -> Self {
        Self::Node(id)
    }
}

impl From<u64> for DebugField {
    fn from(number: u64) -> Self {
        Self::Number(number)
    }
}

impl From<u32> for DebugField {
    fn from(number: u32) -> Self {
        Self::Number(number.into())
    }
}

/// A call of `llvm.dbg.value` or `llvm.dbg.declare`. It is kept beside the instructions, as it is no use of its subject.
#[derive(Clone, Copy, Debug)]
pub struct DebugCall {
    pub before: InstId,
    pub callee: FunctionId,
    /// The variable's value or address. In a module that was read, it may have been lost.
    pub subject: Option<Value>,
    /// A constant that only `llvm.dbg.value` has, and that is always zero.
    pub offset: Option<Value>,
    pub variable: MetaId,
    pub expression: MetaId,
    pub location: MetaId,
    pub attachment: Option<(MetaKind, MetaId)>,
}

impl MetaKind {
    /// An instruction's place in the source is an attachment of this kind.
    pub const LOCATION: MetaKind = MetaKind(0);
}
