//! Splits a file into sections, and reads all but the tests.

use ash::vk::{self, Format};
use ferrofx_base::{CompileFlags, Stage};

use super::command::{guarded, resource_name};
use super::words::{Words, version};
use super::{
    Code, Condition, InputElement, Located, Requirements, ResourceName, Scalar, Section,
    ShaderBlock,
};
use crate::Result;
use crate::device::{Extent, ResourceDesc, SamplerDesc, Usage};

/// Each format's name, and its size in bytes.
const FORMATS: &[(&str, (Format, u32))] = &[
    ("r32g32b32a32-float", (Format::R32G32B32A32_SFLOAT, 16)),
    ("r32g32b32a32-sint", (Format::R32G32B32A32_SINT, 16)),
    ("r32g32b32a32-uint", (Format::R32G32B32A32_UINT, 16)),
    ("r32g32b32-float", (Format::R32G32B32_SFLOAT, 12)),
    ("r32g32-float", (Format::R32G32_SFLOAT, 8)),
    ("r32g32-sint", (Format::R32G32_SINT, 8)),
    ("r32g32-uint", (Format::R32G32_UINT, 8)),
    ("r32-float", (Format::R32_SFLOAT, 4)),
    ("r32-float-shadow", (Format::D32_SFLOAT, 4)),
    ("r32-sint", (Format::R32_SINT, 4)),
    ("r32-uint", (Format::R32_UINT, 4)),
    ("r32-typeless", (Format::R32_UINT, 4)),
];

const STAGES: &[(&str, Stage)] = &[
    ("vertex shader", Stage::Vertex),
    ("hull shader", Stage::Hull),
    ("domain shader", Stage::Domain),
    ("geometry shader", Stage::Geometry),
    ("pixel shader", Stage::Pixel),
    ("compute shader", Stage::Compute),
    ("effect", Stage::Effect),
];

const OPTIONS: &[(&str, CompileFlags)] = &[
    ("none", CompileFlags::empty()),
    ("row-major", CompileFlags::PACK_MATRIX_ROW_MAJOR),
    ("column-major", CompileFlags::PACK_MATRIX_COLUMN_MAJOR),
    ("backcompat", CompileFlags::ENABLE_BACKWARDS_COMPATIBILITY),
    ("debug", CompileFlags::DEBUG),
    ("ieee-strictness", CompileFlags::IEEE_STRICTNESS),
    ("skip-optimization", CompileFlags::SKIP_OPTIMIZATION),
    ("unbounded-descriptor-arrays", CompileFlags::ENABLE_UNBOUNDED_DESCRIPTOR_TABLES),
];

/// Reads a whole file. An error comes with its line.
pub fn parse(text: &str) -> std::result::Result<Vec<Located<Section>>, Located<String>> {
    let mut sections: Vec<Located<Section>> = Vec::new();
    for (line, text) in (1..).zip(text.lines()) {
        let result = if let Some(header) = text.strip_prefix('[').filter(|it| is_header(it)) {
            section(header).map(|item| sections.push(Located { line, item }))
        } else if let Some(section) = sections.last_mut() {
            // A comment stays as an empty line, so that the lines of messages can be counted.
            add_line(&mut section.item, line, if text.starts_with('%') { "" } else { text })
        } else {
            Words(text).end()
        };
        result.map_err(|item| Located { line, item })?;
    }
    Ok(sections)
}

/// A line of HLSL can start with a bracket too, for an attribute.
fn is_header(text: &str) -> bool {
    let first = text.split([' ', ']']).next().unwrap_or_default();
    let others =
        ["require", "preproc", "sampler", "input", "test", "rtv", "dsv", "srv", "uav", "vb"];
    others.contains(&first) || STAGES.iter().any(|(name, _)| name.split(' ').next() == Some(first))
}

fn section(header: &str) -> Result<Section> {
    let words = &mut Words(header.trim_end().strip_suffix(']').ok_or("expected `]`")?);
    let section = if let Ok(stage) = words.pick(STAGES) {
        Section::Shader(shader(stage, words)?)
    } else if words.eat("require") {
        Section::Require(Requirements::default())
    } else if words.eat("preproc") {
        Section::Preprocess { source: String::new(), refused: words.eat("fail") }
    } else if words.eat("sampler") {
        Section::Sampler(words.uint()?, SamplerDesc::default())
    } else if words.eat("input layout") {
        Section::InputLayout(Vec::new())
    } else if words.eat("test") {
        Section::Test(Vec::new())
    } else {
        let name = resource_name(words)?;
        Section::Resource(name, ResourceDesc::new(usage(name)))
    };
    words.end()?;
    Ok(section)
}

fn usage(name: ResourceName) -> Usage {
    match name {
        ResourceName::Target(_) => Usage::Target,
        ResourceName::Depth => Usage::Depth,
        ResourceName::Srv(_) => Usage::Read,
        ResourceName::Uav(_) => Usage::ReadWrite,
        ResourceName::Vertices(_) => Usage::Vertices,
    }
}

fn shader(stage: Stage, words: &mut Words) -> Result<ShaderBlock> {
    let mut block =
        ShaderBlock { stage, code: Code::Hlsl(String::new()), refused: Condition::default() };
    loop {
        if words.eat("todo") {
            words.bracketed();
        } else if words.eat("fail") || words.eat("notimpl") {
            block
                .refused
                .or(words.bracketed().map_or(Ok(Condition::always()), Condition::parse)?);
        } else if words.eat("asm") {
            block.code = Code::Assembly(String::new());
        } else if words.eat("d3dbc-hex") || words.eat("dxbc-tpf-hex") {
            block.code = Code::Bytecode(Vec::new());
        } else {
            return Ok(block);
        }
    }
}

fn add_line(section: &mut Section, line: usize, text: &str) -> Result {
    let words = &mut Words(text);
    match section {
        Section::Shader(ShaderBlock {
            code: Code::Hlsl(source) | Code::Assembly(source), ..
        })
        | Section::Preprocess { source, .. } => {
            source.extend([text, "\n"]);
            return Ok(());
        }
        _ if words.peek().is_empty() => {}
        Section::Shader(ShaderBlock { code: Code::Bytecode(bytes), .. }) => {
            while words.at_number() {
                let word = u32::from_str_radix(words.next(), 16).map_err(|it| it.to_string())?;
                bytes.extend(word.to_le_bytes());
            }
        }
        Section::Require(requirements) => requirement(requirements, words)?,
        Section::Resource(_, desc) => resource_line(desc, words)?,
        Section::Sampler(_, desc) => sampler_line(desc, words)?,
        Section::InputLayout(elements) => {
            let (buffer, (format, size)) = (words.uint()?, words.pick(FORMATS)?);
            let (semantic, semantic_index) = (words.next().to_owned(), words.uint_or(0)?);
            elements.push(InputElement { buffer, format, size, semantic, semantic_index });
        }
        Section::Test(commands) => commands.push(Located { line, item: guarded(words)? }),
    }
    words.end()
}

fn requirement(requirements: &mut Requirements, words: &mut Words) -> Result {
    if words.eat("shader model >=") {
        requirements.models.start = version(words.next())?;
    } else if words.eat("shader model <") {
        requirements.models.end = version(words.next())?;
    } else if words.eat("hlsl") {
        requirements.dialect =
            Some(ferrofx::Dialect::parse(words.next()).ok_or("expected a dialect, such as 2021")?);
    } else if words.eat("options:") {
        while words.at_number() {
            requirements.flags |= words.pick(OPTIONS)?;
        }
    } else if words.eat("format") {
        // Vulkan's storage images can load all the 32-bit formats.
        words.pick(FORMATS)?;
        words.expect("uav-load")?;
    } else {
        let feature = words.next();
        if feature == "native-16-bit" {
            requirements.flags |= ferrofx::CompileFlags::ENABLE_16BIT_TYPES;
        }
        requirements.features.push(feature.to_owned());
    }
    Ok(())
}

fn resource_line(desc: &mut ResourceDesc, words: &mut Words) -> Result {
    if words.eat("format") {
        (desc.format, desc.texel_size) = words.pick(FORMATS)?;
    } else if words.eat("stride") {
        (desc.format, desc.texel_size) = (Format::R32_UINT, words.uint()?);
    } else if words.eat("levels") {
        desc.levels = words.uint()?;
    } else if words.eat("size (") {
        desc.extent = extent(desc, words)?;
        words.expect(")")?;
    } else {
        while words.at_number() {
            let scalar = if words.peek().contains('.') { Scalar::F32 } else { Scalar::U32 };
            desc.data.push(words.scalar(scalar)? as u32);
        }
    }
    Ok(())
}

fn extent(desc: &mut ResourceDesc, words: &mut Words) -> Result<Extent> {
    use vk::ImageViewType as View;
    let kind = words.next();
    let numbers: Vec<_> = words.scalars(Scalar::U32)?.into_iter().map(|n| n as u32).collect();
    let image = |view, size, layers| Extent::Image { view, size, layers, samples: 1 };
    Ok(match (kind, &numbers[..]) {
        ("buffer" | "raw_buffer", &[count]) => {
            desc.is_raw = kind == "raw_buffer";
            Extent::Buffer(count)
        }
        ("counter_buffer", &[count]) => {
            (desc.format, desc.texel_size, desc.is_counter) = (Format::R32_UINT, 4, true);
            Extent::Buffer(count)
        }
        ("1d", &[width]) => image(View::TYPE_1D, [width, 1, 1], 1),
        ("1darray", &[width, layers]) => image(View::TYPE_1D_ARRAY, [width, 1, 1], layers),
        ("2d", &[width, height]) => Extent::plane(width, height),
        ("2darray", &[width, height, n]) => image(View::TYPE_2D_ARRAY, [width, height, 1], n),
        ("2dms", &[samples, width, height]) => {
            Extent::Image { view: View::TYPE_2D, size: [width, height, 1], layers: 1, samples }
        }
        ("3d", &[width, height, depth]) => image(View::TYPE_3D, [width, height, depth], 1),
        ("cube", &[edge]) => image(View::CUBE, [edge, edge, 1], 6),
        ("cubearray", &[edge, cubes]) => image(View::CUBE_ARRAY, [edge, edge, 1], 6 * cubes),
        _ => return Err(format!("no `{kind}` resource has that size")),
    })
}

fn sampler_line(desc: &mut SamplerDesc, words: &mut Words) -> Result {
    use vk::SamplerAddressMode as Mode;
    match words.next() {
        "filter" => {
            for linear in &mut desc.linear {
                *linear = words.pick(&[("point", false), ("linear", true)])?;
            }
        }
        "address" => {
            for mode in &mut desc.address {
                *mode = words.pick(&[
                    ("clamp", Mode::CLAMP_TO_EDGE),
                    ("wrap", Mode::REPEAT),
                    ("mirror", Mode::MIRRORED_REPEAT),
                    ("border", Mode::CLAMP_TO_BORDER),
                ])?;
            }
        }
        "comparison" => desc.comparison = Some(words.comparison()?),
        word => return Err(format!("unknown word `{word}`")),
    }
    Ok(())
}
