//! A container's chunks, decoded together.

use ferrofx_base::{Diagnostic, Stage};

use crate::chunk::{Features, Linkage, Rdef, Signature, SignatureKind, Statistics};
use crate::sm4::Program;
use crate::{Container, ContainerWriter, Result, Tag};

/// Everything that a container of shader model 4 or 5 says about its shader.
#[derive(Clone, Debug)]
pub struct CompiledShader {
    pub program: Program,
    /// The chunk that holds the program: `SHDR` or `SHEX`.
    pub code_tag: Tag,
    pub inputs: Option<Signature>,
    pub outputs: Option<Signature>,
    pub patch_constants: Option<Signature>,
    pub rdef: Option<Rdef>,
    pub linkage: Option<Linkage>,
    pub features: Features,
    pub statistics: Option<Statistics>,
}

impl CompiledShader {
    pub fn read(container: &Container<'_>) -> Result<Self> {
        CompiledShader::around(container.program()?, container)
    }

    /// Reads all but the code.
    pub(crate) fn around(program: Program, container: &Container<'_>) -> Result<Self> {
        let signature = |tags| container.find(tags).map(Signature::read).transpose();
        let features = container.find(&[Tag::SFI0]).map(Features::read).transpose()?;
        Ok(CompiledShader {
            program,
            code_tag: if container.find(&[Tag::SHEX]).is_some() { Tag::SHEX } else { Tag::SHDR },
            inputs: signature(Tag::INPUTS)?,
            outputs: signature(Tag::OUTPUTS)?,
            patch_constants: signature(Tag::PATCH_CONSTANTS)?,
            rdef: container.find(&[Tag::RDEF]).map(Rdef::read).transpose()?,
            linkage: container.find(&[Tag::IFCE]).map(Linkage::read).transpose()?,
            features: features.unwrap_or_default(),
            statistics: container.find(&[Tag::STAT]).map(Statistics::read).transpose()?,
        })
    }

    /// A container with the chunks in FXC's order.
    pub fn write(&self) -> Vec<u8> {
        let (program, mut container) = (&self.program, ContainerWriter::new());
        if let Some(rdef) = &self.rdef {
            container.chunk(Tag::RDEF, |out| rdef.write(out));
        }
        let has_streams = program.stage == Stage::Geometry && program.version.0 >= 5;
        let mut signatures = [
            (SignatureKind::Input, &self.inputs),
            (
                if has_streams { SignatureKind::StreamOutput } else { SignatureKind::Output },
                &self.outputs,
            ),
            (SignatureKind::PatchConstant, &self.patch_constants),
        ];
        if program.stage == Stage::Domain {
            signatures.swap(1, 2);
        }
        let signatures =
            signatures.iter().filter_map(|&(kind, signature)| Some((kind, signature.as_ref()?)));
        let is_extended = self.features.contains(Features::MINIMUM_PRECISION);
        for (kind, signature) in signatures {
            container
                .chunk(kind.tag(is_extended), |out| signature.write(kind.tag(is_extended), out));
        }
        if let Some(linkage) = &self.linkage {
            container.chunk(Tag::IFCE, |out| linkage.write(out));
        }
        container.chunk(self.code_tag, |out| program.write(out));
        if !self.features.is_empty() {
            container.chunk(Tag::SFI0, |out| self.features.write(out));
        }
        if let Some(statistics) = &self.statistics {
            container.chunk(Tag::STAT, |out| statistics.write(program.version, out));
        }
        container.finish()
    }
}

impl Container<'_> {
    /// Decodes the code, which must be there.
    pub fn program(&self) -> Result<Program> {
        match (self.find(Tag::CODE), self.find(&[Tag::DXIL])) {
            (Some(code), _) => Some(Program::read(code)?)
                .filter(|program| program.stage != Stage::Library)
                .ok_or_else(|| {
                    Diagnostic::malformed(code.offset, "this is a function, and not a shader")
                }),
            (None, None) if let Some(header) = self.find(&[Tag::LIBH]) => {
                Err(Diagnostic::malformed(header.offset, "this is a library, and not a shader")
                    .with_help("link its functions into a shader first"))
            }
            (None, Some(dxil)) => Err(Diagnostic::malformed(
                dxil.offset,
                "this is DXIL, where shader model 4 or 5 is needed",
            )),
            (None, None) => Err(Diagnostic::malformed(0, "the container holds no shader code")),
        }
    }
}
