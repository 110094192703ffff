//! The types of variables. As in DXC, a vector or matrix is a typedef of a template's class, which debuggers know by
//! its name and arguments.

use ferrofx_base::type_names::ScalarClass;
use ferrofx_bitcode::{DebugField, DebugKind, MetaId, Module, dwarf};
use ferrofx_ir::debug_layout::Layouts;
use ferrofx_ir::types::{Scalar, Type, TypeId, TypeTable};
use rustc_hash::FxHashMap;

const ALIGNMENT: u32 = 32;

pub(super) struct Types<'a> {
    pub layouts: Layouts<'a>,
    nodes: FxHashMap<TypeId, MetaId>,
    /// The IR does not know where a struct is declared, so all are put in the main file.
    file: MetaId,
}

impl<'a> Types<'a> {
    pub fn new(types: &'a TypeTable, file: MetaId) -> Self {
        Types { layouts: Layouts::new(types), nodes: FxHashMap::default(), file }
    }

    /// It recurses only as deeply as types may nest.
    pub fn get(&mut self, module: &mut Module, ty: TypeId) -> MetaId {
        if let Some(&node) = self.nodes.get(&ty) {
            return node;
        }
        let node = match self.layouts.types.get(ty) {
            Type::Void => MetaId::NULL,
            Type::Scalar(scalar) => basic(module, scalar),
            Type::Vector(scalar, lanes) => {
                let members = ["x", "y", "z", "w"].map(String::from).into_iter().take(lanes.into());
                self.numeric(
                    module,
                    ty,
                    ("vector", scalar),
                    &[("element_count", lanes)],
                    members.collect(),
                )
            }
            Type::Matrix { scalar, rows, columns, .. } => {
                let members =
                    (1..=rows).flat_map(|row| (1..=columns).map(move |it| format!("_{row}{it}")));
                let counts = [("row_count", rows), ("col_count", columns)];
                self.numeric(module, ty, ("matrix", scalar), &counts, members.collect())
            }
            Type::Array { .. } | Type::Patch { .. } => self.array(module, ty),
            _ => self.structure(module, ty),
        };
        *self.nodes.entry(ty).or_insert(node)
    }

    fn numeric(
        &mut self,
        module: &mut Module,
        ty: TypeId,
        (template, scalar): (&str, Scalar),
        counts: &[(&str, u8)],
        members: Vec<String>,
    ) -> MetaId {
        let [element, int] = [scalar, Scalar::Int].map(|it| self.get(module, TypeId::scalar(it)));
        let members: Vec<_> = (0..)
            .zip(members)
            .map(|(at, name)| {
                self.member(module, &name, element, [at * scalar.width(), scalar.width()])
            })
            .collect();
        let fields = [named(module, "element"), ("type", element.into())];
        let mut arguments =
            vec![module.metadata.debug_node(DebugKind::TemplateTypeParameter, false, &fields)];
        for &(name, count) in counts {
            let (tag, value) =
                (("tag", dwarf::TEMPLATE_VALUE.into()), module.meta_i32(count.into()));
            let fields = [tag, named(module, name), ("type", int.into()), ("value", value.into())];
            arguments.push(module.metadata.debug_node(
                DebugKind::TemplateValueParameter,
                false,
                &fields,
            ));
        }
        let counts: Vec<_> = counts.iter().map(|it| it.1.to_string()).collect();
        let name = format!("{template}<{}, {}>", spelling(scalar), counts.join(", "));
        let more =
            [named(module, &name), ("templateParams", module.metadata.node(&arguments).into())];
        let class = self.composite(module, ty, dwarf::CLASS, &members, &more);
        let name = named(module, &format!("{}{}", scalar.name(), counts.join("x")));
        let fields = [
            ("tag", dwarf::TYPEDEF.into()),
            name,
            ("file", self.file.into()),
            ("baseType", class.into()),
        ];
        module.metadata.debug_node(DebugKind::DerivedType, false, &fields)
    }

    /// One node has all its dimensions.
    fn array(&mut self, module: &mut Module, ty: TypeId) -> MetaId {
        let (mut inner, mut ranges) = (ty, Vec::new());
        while let Type::Array { element, length } | Type::Patch { element, points: length, .. } =
            self.layouts.types.get(inner)
        {
            ranges.push(module.metadata.debug_node(
                DebugKind::Subrange,
                false,
                &[("count", length.into())],
            ));
            inner = element;
        }
        let base = [("baseType", self.get(module, inner).into())];
        self.composite(module, ty, dwarf::ARRAY, &ranges, &base)
    }

    /// An object is a struct without members.
    fn structure(&mut self, module: &mut Module, ty: TypeId) -> MetaId {
        let types = self.layouts.types;
        let (name, fields) = match types.get(ty) {
            Type::Struct(id) => (&*types.structs[id].name, &types.structs[id].fields[..]),
            _ => ("object", &[][..]),
        };
        let mut members = Vec::new();
        for (index, field) in fields.iter().enumerate() {
            let bits = [self.layouts.starts(ty)[index].bits, self.layouts.size(field.ty).bits];
            let inner = self.get(module, field.ty);
            members.push(self.member(module, &field.name, inner, bits));
        }
        let name = [named(module, name)];
        self.composite(module, ty, dwarf::STRUCTURE, &members, &name)
    }

    fn composite(
        &mut self,
        module: &mut Module,
        ty: TypeId,
        tag: u64,
        elements: &[MetaId],
        more: &[(&'static str, DebugField)],
    ) -> MetaId {
        let mut fields = vec![
            ("tag", tag.into()),
            ("file", self.file.into()),
            ("size", self.layouts.size(ty).bits.into()),
            ("align", ALIGNMENT.into()),
            ("elements", module.metadata.node(elements).into()),
        ];
        fields.extend_from_slice(more);
        module.metadata.debug_node(DebugKind::CompositeType, false, &fields)
    }

    fn member(
        &self,
        module: &mut Module,
        name: &str,
        ty: MetaId,
        [offset, size]: [u32; 2],
    ) -> MetaId {
        let fields = [
            ("tag", dwarf::MEMBER.into()),
            named(module, name),
            ("file", self.file.into()),
            ("baseType", ty.into()),
            ("size", size.into()),
            ("align", size.min(ALIGNMENT).into()),
            ("offset", offset.into()),
        ];
        module.metadata.debug_node(DebugKind::DerivedType, false, &fields)
    }
}

pub(super) fn named(module: &mut Module, name: &str) -> (&'static str, DebugField) {
    ("name", if name.is_empty() { MetaId::NULL } else { module.metadata.string(name) }.into())
}

fn spelling(scalar: Scalar) -> &'static str {
    if scalar == Scalar::Uint { "unsigned int" } else { scalar.name() }
}

fn basic(module: &mut Module, scalar: Scalar) -> MetaId {
    let encoding = match scalar.class() {
        ScalarClass::Bool => dwarf::BOOLEAN,
        ScalarClass::Float => dwarf::FLOAT,
        ScalarClass::Signed => dwarf::SIGNED,
        ScalarClass::Unsigned => dwarf::UNSIGNED,
    };
    let fields = [
        ("tag", dwarf::BASE_TYPE.into()),
        named(module, spelling(scalar)),
        ("size", scalar.width().into()),
        ("align", scalar.width().into()),
        ("encoding", encoding.into()),
    ];
    module.metadata.debug_node(DebugKind::BasicType, false, &fields)
}
