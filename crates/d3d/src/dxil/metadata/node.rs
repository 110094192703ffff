//! Reading and making the operands of a node.

use ferrofx_base::{Code, Diagnostic, Name, limits};
use ferrofx_bitcode::{Constant, FunctionId, MetaId, Module, Type, TypeId, Value};
use smallvec::SmallVec;

use crate::{Coded, Result};

/// More than any list has kinds of tag.
const TAGS: usize = 64;

/// Metadata that is being read. An operand that is missing reads as null.
#[derive(Clone, Copy)]
pub(super) struct Node<'a> {
    pub module: &'a Module,
    pub id: MetaId,
    /// Where the module starts in its file, for errors.
    pub offset: usize,
}

impl<'a> Node<'a> {
    pub fn is_null(self) -> bool {
        self.id == MetaId::NULL
    }

    pub fn at(self, index: usize) -> Node<'a> {
        Node { id: self.module.metadata.operand(self.id, index), ..self }
    }

    pub fn operands(self) -> impl ExactSizeIterator<Item = Node<'a>> {
        self.module.metadata.operands(self.id).iter().map(move |&id| Node { id, ..self })
    }

    /// The nodes of a name in the same module.
    pub fn named(self, name: &str) -> impl Iterator<Item = Node<'a>> + use<'a> {
        self.module.metadata.named(name).iter().map(move |&id| Node { id, ..self })
    }

    pub fn first_named(self, name: &str) -> Node<'a> {
        self.named(name).next().unwrap_or(Node { id: MetaId::NULL, ..self })
    }

    /// The value with this tag, in a list of tags and values.
    pub fn tagged(self, tag: u32) -> Option<Node<'a>> {
        let (pairs, _) = self.module.metadata.operands(self.id).as_chunks();
        let [_, id] = *pairs
            .iter()
            .take(TAGS)
            .find(|[key, _]| self.module.meta_int(*key) == Some(tag.into()))?;
        Some(Node { id, ..self })
    }

    pub fn tagged_word(self, tag: u32) -> Result<Option<u32>> {
        self.tagged(tag).map(Node::word).transpose()
    }

    pub fn error(self, what: &str) -> Diagnostic {
        Diagnostic::malformed(self.offset, format!("the module's metadata has {what}"))
    }

    pub fn number(self) -> Result<u64> {
        self.module.meta_int(self.id).ok_or_else(|| self.error("no integer where one belongs"))
    }

    pub fn word(self) -> Result<u32> {
        Ok(self.number()? as u32)
    }

    pub fn words<const N: usize>(self) -> Result<[u32; N]> {
        let mut words = [0; N];
        for (index, word) in words.iter_mut().enumerate() {
            *word = self.at(index).word()?;
        }
        Ok(words)
    }

    pub fn coded<T: Coded>(self) -> Result<T> {
        T::decode(self.word()?, self.offset)
    }

    pub fn name(self) -> Name {
        Name::new(String::from_utf8_lossy(
            self.module.metadata.as_bytes(self.id).unwrap_or_default(),
        ))
    }

    /// A name that any number of records may share, each with a copy of its own.
    pub fn bounded_name(self) -> Result<Name> {
        match self.module.metadata.as_bytes(self.id) {
            Some(bytes) if bytes.len() > limits::BYTECODE_NAME => {
                Err(self.past_limit("bytes in a name", limits::BYTECODE_NAME))
            }
            _ => Ok(self.name()),
        }
    }

    pub fn past_limit(self, what: &str, limit: usize) -> Diagnostic {
        self.error(&format!("more than the limit of {limit} {what}")).with_code(Code::PastLimit)
    }

    pub fn value(self) -> Option<Value> {
        self.module.metadata.as_value(self.id)
    }

    pub fn ty(self) -> Option<TypeId> {
        self.value().map(|value| self.module.type_of(value))
    }

    pub fn function(self) -> Option<FunctionId> {
        self.value()?.as_function()
    }

    /// The elements of a constant array of integers, if it has at most `limit`.
    pub fn array(self, limit: usize) -> Option<Vec<u32>> {
        let module = self.module;
        match (module.as_constant(self.value()?)?, &module.types[self.ty()?]) {
            (_, &Type::Array { len, .. }) if len as usize > limit => None,
            (Constant::Null, &Type::Array { len, .. }) => Some(vec![0; len as usize]),
            (Constant::Aggregate(list), _) => {
                module.constants[list].iter().map(|&it| Some(module.as_int(it)? as u32)).collect()
            }
            _ => None,
        }
    }
}

/// The operands of a node that is being made.
#[derive(Default)]
pub(super) struct Operands(pub SmallVec<[MetaId; 16]>);

impl Operands {
    pub fn words(&mut self, module: &mut Module, words: &[u32]) {
        self.0.extend(words.iter().map(|&word| module.meta_i32(word)));
    }

    pub fn tag(
        &mut self,
        module: &mut Module,
        tag: u32,
        value: impl FnOnce(&mut Module) -> MetaId,
    ) {
        let pair = [module.meta_i32(tag), value(module)];
        self.0.extend(pair);
    }

    /// Null if there are none.
    pub fn finish(&self, module: &mut Module) -> MetaId {
        if self.0.is_empty() { MetaId::NULL } else { module.metadata.node(&self.0) }
    }
}
