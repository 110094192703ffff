//! What a program can bind to a shader's interface variables.

use ferrofx_d3d::chunk::rdef::BufferKind;
use ferrofx_d3d::chunk::{Linkage, Rdef};
use ferrofx_d3d::{Container, Tag};
use ferrofx_ir as ir;

use crate::Stage;

/// Class linkage in a target that has none of its own. The shader has one more constant buffer, at register
/// [`b14`](Self::REGISTER), with a `uint4` for each interface slot. The program writes an instance's value there.
///
/// ```
/// use ferrofx::{Options, Shader, Source};
///
/// let hlsl = "interface Light { float4 shine(); };
///             class Lamp : Light { float4 colour; float4 shine() { return colour; } };
///             Light light;
///             Lamp lamps[4];
///             float4 main() : SV_Target { return light.shine(); }";
/// let shader = Shader::from_hlsl(Source::new("lit.hlsl", hlsl), &Options::new("ps_5_0")?)?.value;
/// let linkage = shader.class_linkage().unwrap();
///
/// let mut slots = [[0; 4]];
/// slots[linkage.interfaces[0].first as usize] = linkage.value("lamps", 2).unwrap();
/// assert_eq!(slots, [[0, 2, 0, 0]]);
/// # Ok::<(), ferrofx::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ClassLinkage {
    /// The stage that it is for.
    pub stage: Stage,
    /// The names of the classes, by their numbers.
    pub classes: Vec<String>,
    /// The interface variables in use, by slot.
    pub interfaces: Vec<InterfaceSlots>,
    /// The source's instances, and then, under its own name, each class whose methods read no member.
    pub instances: Vec<ClassInstance>,
}

/// An interface variable, or an array of them.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct InterfaceSlots {
    /// Empty in bytecode without reflection data.
    pub name: String,
    /// Its first slot.
    pub first: u32,
    /// The length of an array, or 1.
    pub count: u32,
    /// The numbers of the classes that fit it.
    pub classes: Vec<u32>,
}

/// A variable of a class, or an array of them.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ClassInstance {
    /// Its name in the HLSL.
    pub name: String,
    /// The length of an array, or 1.
    pub count: u32,
    /// What a slot holds for its first element. The first word is the class's number.
    pub value: [u32; 4],
    /// What each further element adds to that.
    pub step: [u32; 4],
}

impl ClassInstance {
    /// What a slot holds for one element.
    pub fn element(&self, index: u32) -> Option<[u32; 4]> {
        let word = |at: usize| self.value[at].wrapping_add(self.step[at].wrapping_mul(index));
        (index < self.count).then(|| std::array::from_fn(word))
    }
}

impl ClassLinkage {
    /// The register of the constant buffer that has the slots.
    pub const REGISTER: u32 = ir::Linkage::REGISTER;

    /// What a slot holds for an instance, named as for `ID3D11ClassLinkage::GetClassInstance`.
    pub fn value(&self, instance: &str, index: u32) -> Option<[u32; 4]> {
        self.instances.iter().find(|it| it.name == instance)?.element(index)
    }

    /// That of a DXBC container, if it has interfaces.
    pub fn of_bytecode(bytecode: &[u8]) -> Option<ClassLinkage> {
        let container = Container::read_ignoring_checksum(bytecode).ok()?;
        let described = Linkage::read(container.find(&[Tag::IFCE])?).ok()?;
        let reflection = container.find(&[Tag::RDEF]).and_then(|chunk| Rdef::read(chunk).ok());
        let buffers = reflection.iter().flat_map(|it| &it.buffers);
        let pointers = buffers.filter(|it| it.kind == BufferKind::Interfaces);
        let names =
            Vec::from_iter(pointers.flat_map(|it| &it.variables).map(|it| (it.offset, &*it.name)));
        Some(ClassLinkage::new(container.program().ok()?.stage, &described, &names))
    }

    pub(crate) fn of_hlsl(shader: &ir::Shader) -> Option<ClassLinkage> {
        let described = ferrofx_bind::describe_linkage(shader)?;
        let variables = shader.interface.linkage.variables.iter();
        let names = Vec::from_iter(variables.filter_map(|it| Some((it.slot?, &*it.name))));
        Some(ClassLinkage::new(shader.profile.stage, &described, &names))
    }

    fn new(stage: Stage, described: &Linkage, names: &[(u32, &str)]) -> ClassLinkage {
        let mut next = 0u32;
        let interfaces = described.slots.iter().take(ir::Linkage::SLOTS as usize).map(|slots| {
            let first = next;
            next = next.saturating_add(slots.span);
            InterfaceSlots {
                name: names.iter().find(|it| it.0 == first).map_or("", |it| it.1).into(),
                first,
                count: slots.span,
                classes: slots.tables.iter().map(|it| it.0.into()).collect(),
            }
        });
        let declared = described.instances.iter().filter_map(|it| {
            let class = described.classes.get(usize::from(it.class))?;
            let [buffer, offset, texture, sampler] = [it.buffer, it.offset, it.texture, it.sampler]
                .map(|field| if field == u16::MAX { 0 } else { u32::from(field) });
            let address = buffer * ir::Linkage::BUFFER_ADDRESSES + offset;
            Some(ClassInstance {
                name: it.name.to_string(),
                count: it.count.into(),
                value: [it.class.into(), address, texture, sampler],
                step: [0, class.stride, class.textures, class.samplers].map(u32::from),
            })
        });
        let classes = (0..).zip(&described.classes);
        let empty = classes.filter(|(_, it)| [it.stride, it.textures, it.samplers] == [0; 3]);
        let implied = empty.map(|(number, class)| ClassInstance {
            name: class.name.to_string(),
            count: 1,
            value: [number, 0, 0, 0],
            step: [0; 4],
        });
        ClassLinkage {
            stage,
            classes: described.classes.iter().map(|it| it.name.to_string()).collect(),
            interfaces: interfaces.collect(),
            instances: declared.chain(implied).collect(),
        }
    }
}
