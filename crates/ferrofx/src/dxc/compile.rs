//! Runs one job of DXC's.

use ferrofx_base::{Features, Profile, Severity, Stage};

use super::arguments::{Arguments, Task};
use super::includes::{Includes, Loader};
use super::loose::whole_container;
use super::parse::refusal;
use super::products::Products;
use crate::dxil::Exports;
use crate::{Compiler, Error, Options, Output, Source, container};

/// What came of a job.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Outcome {
    /// Nothing if it failed.
    pub products: Option<Products>,
    /// Errors and warnings in Clang's form.
    pub messages: String,
    /// The included files, each once, by the names that the loader was given.
    pub includes: Vec<String>,
}

/// What comes of the source, before any part is added or taken out.
enum Made {
    Container(Vec<u8>),
    Spirv(Vec<u8>),
    Text(Vec<u8>),
}

/// Compiles or preprocesses `text`. The loader reads its includes, and the files that options add to the object.
pub fn compile(
    compiler: &Compiler,
    arguments: &Arguments,
    text: &[u8],
    loader: &mut dyn Loader,
) -> Outcome {
    let name = arguments.source_name();
    let mut includes = Includes::new(name, &arguments.include_directories, loader);
    let mut source = Source::new(name, text).includes(&mut includes);
    if arguments.is_for_spirv {
        source = source.defines(arguments.spirv.defines());
    }
    let made = make(compiler, arguments, source.defines(arguments.defines.iter().cloned()));
    let includes = includes.into_names();
    let products = made.and_then(|output| {
        output.and_then(|made| match made {
            Made::Container(bytes) => Products::of_container(bytes, arguments, loader),
            Made::Spirv(bytes) => Ok(Products { object: Some(bytes), ..Products::default() }),
            Made::Text(text) => Ok(Products { preprocessed: Some(text), ..Products::default() }),
        })
    });
    Outcome { includes, ..Outcome::of(products, arguments) }
}

/// Takes code that is compiled already through the options that add parts or take them out. What comes without a
/// digest, as from DXC's `-Vd`, goes without one.
pub fn repackage(arguments: &Arguments, code: &[u8], loader: &mut dyn Loader) -> Outcome {
    let is_unsigned = ferrofx_d3d::Container::is_unsigned(code);
    let whole = match container::is_container(code) && !is_unsigned {
        true => container::chunks(code).map(|_| code.to_vec()),
        false => whole_container(code),
    };
    let products = whole.and_then(|whole| {
        let mut products = Products::of_container(whole, arguments, loader)?;
        if let Some(object) = &mut products.object
            && (is_unsigned || !container::is_container(code))
            && !arguments.extracts_root_signature
        {
            products.unstripped.get_or_insert_with(|| object.clone());
            let mark = if is_unsigned { &code[container::DIGEST] } else { &[0; 16][..] };
            object[container::DIGEST].copy_from_slice(mark);
        }
        Ok(products)
    });
    Outcome::of(products.map(Output::from), arguments)
}

/// Links libraries of DXIL into a shader or another library, as [`Compiler::link`] does.
pub fn link(
    compiler: &Compiler,
    arguments: &Arguments,
    libraries: &[&[u8]],
    loader: &mut dyn Loader,
) -> Outcome {
    let linked = match arguments.is_for_spirv {
        true => Err(refusal("only DXIL can be linked")),
        false => arguments.options().and_then(|options| compiler.link(libraries, &options)),
    };
    let products = linked.and_then(|output| {
        output.and_then(|bytes| Products::of_container(bytes, arguments, loader))
    });
    Outcome::of(products, arguments)
}

fn make(
    compiler: &Compiler,
    arguments: &Arguments,
    source: Source<'_>,
) -> Result<Output<Made>, Error> {
    let options = arguments.options()?;
    if matches!(arguments.task, Task::Preprocess | Task::ListDependencies) {
        let language = options.language(Some(arguments.is_for_spirv));
        return Ok(compiler.preprocess_as(source, language)?.map(Made::Text));
    }
    if !arguments.is_for_spirv {
        return Ok(compiler.compile(source, &options)?.map(Made::Container));
    }
    compiler.shader(source, &options)?.and_then(|shader| {
        Ok(Made::Spirv(arguments.spirv.to_spirv(&shader, &options.entry)?.to_bytes()))
    })
}

impl Outcome {
    fn of(result: Result<Output<Products>, Error>, arguments: &Arguments) -> Outcome {
        let (products, messages) = match result {
            Ok(output) => (Some(output.value), output.messages),
            Err(error) => (None, error.messages),
        };
        debug_assert!(
            products.is_some() || messages.iter().any(|it| it.severity == Severity::Error)
        );
        let (messages, has_error) = arguments.style.render(&messages, arguments.is_for_spirv);
        Outcome { products: products.filter(|_| !has_error), messages, includes: Vec::new() }
    }

    /// A job that failed before it could start, or after it ended.
    pub fn failure(error: Error, arguments: &Arguments) -> Outcome {
        Outcome::of(Err(error), arguments)
    }

    /// What `-Vi` prints.
    pub fn include_report(&self) -> String {
        let line = |(index, name)| format!("Opening file [{name}], stack top [{index}]\n");
        self.includes.iter().enumerate().map(line).collect()
    }
}

impl Arguments {
    fn target(&self) -> Result<Profile, Error> {
        let Some(name) = &self.profile else {
            return match self.task {
                Task::Preprocess => Ok(Profile::new(Stage::Pixel, 6, 0)),
                _ => Err(refusal("no target profile; give one with -T")),
            };
        };
        let profile = Options::new(name)?.profile;
        if profile.has(Features::DXIL) || profile.stage == Stage::RootSignature {
            return Ok(profile);
        }
        Err(refusal(format!(
            "invalid profile {name}; DXC's begin at shader model 6.0, and `ferrofx --hlsl 2021` has the earlier ones"
        )))
    }

    fn options(&self) -> Result<Options, Error> {
        let mut options = Options::from(self.target()?).entry(self.entry_point()).flags(self.flags);
        options.dialect = Some(self.dialect.unwrap_or(ferrofx_base::Dialect::Hlsl2021));
        if matches!(self.dxil.exports, Exports::Listed(_))
            && options.profile.stage != Stage::Library
            && self.task == Task::Compile
        {
            return Err(refusal("-exports is for the profiles of libraries"));
        }
        if self.is_for_spirv {
            self.refuse_parts()?;
            self.spirv.configure(&mut options);
        } else {
            options.root_signature_macro = self.root_signature_macro.clone();
            options.dxil = self.dxil.clone();
            options.root_signature_1_0 = self.root_signature_1_0;
        }
        Ok(options)
    }

    /// A SPIR-V module has no parts.
    fn refuse_parts(&self) -> Result<(), Error> {
        let paths = &self.paths;
        let given = [
            ("-Fd", paths.debug.is_some()),
            ("-Fre", paths.reflection.is_some()),
            ("-Frs", paths.root_signature.is_some()),
            ("-Fsh", paths.hash.is_some()),
            ("-setprivate", paths.set_private.is_some()),
            ("-getprivate", paths.get_private.is_some()),
            ("-setrootsignature", paths.set_root_signature.is_some()),
            ("-verifyrootsignature", paths.verify_root_signature.is_some()),
            ("-extractrootsignature", self.extracts_root_signature),
            ("-pack-optimized", self.dxil.pack_optimized),
        ];
        match given.iter().find(|(_, is_given)| *is_given) {
            Some((name, _)) => Err(refusal(format!("{name} does not go with -spirv"))),
            None => Ok(()),
        }
    }
}
