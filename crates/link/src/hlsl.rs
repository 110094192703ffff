//! A graph as an entry point in HLSL, in the form and with the names that Microsoft's has.

use std::fmt::{self, Formatter};

use ferrofx_d3d::Coded;
use ferrofx_d3d::library::{Parameter, ParameterType};
use ferrofx_d3d::sm4::{Interpolation, Mask};
use rustc_hash::FxHashSet;

use crate::graph::{Graph, Node, Role};

fn is_in_word(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

pub(crate) fn is_identifier(text: &str) -> bool {
    text.chars().all(is_in_word) && text.starts_with(|first: char| !first.is_ascii_digit())
}

/// The names come from the caller and from files, and must not be read as code.
fn identifier(text: &str) -> String {
    let word = text.replace(|letter| !is_in_word(letter), "_");
    if is_identifier(&word) { word } else { format!("_{word}") }
}

/// A call's namespaces, and then its function.
fn path(node: &Node) -> Option<Vec<String>> {
    let Role::Call { namespace, function } = &node.role else { return None };
    let namespaces = namespace.split("::").filter(|part| !part.is_empty());
    Some(namespaces.chain(function.split("::")).map(identifier).collect())
}

fn modifiers(interpolation: Interpolation) -> &'static str {
    match interpolation {
        Interpolation::Undefined | Interpolation::Linear => "",
        Interpolation::Constant => "nointerpolation ",
        Interpolation::LinearCentroid => "centroid ",
        Interpolation::NoPerspective => "noperspective ",
        Interpolation::NoPerspectiveCentroid => "noperspective centroid ",
        Interpolation::LinearSample => "sample ",
        Interpolation::NoPerspectiveSample => "noperspective sample ",
    }
}

fn prototype(f: &mut Formatter<'_>, node: &Node, path: &[String]) -> fmt::Result {
    let (Some((name, namespaces)), [result, parameters @ ..]) =
        (path.split_last(), &node.parameters[..])
    else {
        return Ok(());
    };
    namespaces.iter().try_for_each(|namespace| writeln!(f, "namespace {namespace}\n{{    "))?;
    let declare = |it: &Parameter| format!("{} {} {}", it.direction(), it.ty, identifier(&it.name));
    let parameters: Vec<_> = parameters.iter().map(declare).collect();
    writeln!(f, "{} {name}({});", result.ty, parameters.join(", "))?;
    f.write_str(&"}\n".repeat(namespaces.len()))
}

impl Graph {
    /// The prototypes of the functions, and a `main` that calls them.
    pub fn to_hlsl(&self) -> String {
        fmt::from_fn(|f| self.write_hlsl(f)).to_string()
    }

    fn write_hlsl(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut declared = FxHashSet::default();
        for (node, path) in self.nodes.iter().filter_map(|node| Some((node, path(node)?))) {
            if declared.insert(path.clone()) {
                prototype(f, node, &path)?;
            }
        }
        let mut varyings = Vec::new();
        for (role, direction) in [(Role::Inputs, "in"), (Role::Outputs, "out")] {
            varyings.extend(self.node(&role).into_iter().flat_map(|node| &node.parameters).map(
                |it| {
                    let (name, semantic) =
                        (identifier(&it.name), it.semantic.as_deref().unwrap_or_default());
                    format!(
                        "{direction} {}{} {name} : {semantic}",
                        modifiers(it.interpolation),
                        it.ty
                    )
                },
            ));
        }
        writeln!(f, "\nvoid main({})\n{{", varyings.join(", "))?;
        (0..self.nodes.len()).try_for_each(|node| self.write_node(f, node))?;
        f.write_str("}\n")
    }

    fn variable(&self, node: usize, parameter: usize) -> String {
        match path(&self.nodes[node]) {
            Some(path) => format!("{}_n{node}_{parameter}", path.join("_")),
            None => identifier(&self.nodes[node].parameters[parameter].name),
        }
    }

    fn write_node(&self, f: &mut Formatter<'_>, at: usize) -> fmt::Result {
        let (node, mut variables) = (&self.nodes[at], Vec::new());
        let path = path(node);
        for (number, parameter) in node.parameters.iter().enumerate() {
            let variable = self.variable(at, number);
            if path.is_some() && parameter.ty != ParameterType::VOID {
                writeln!(f, "    {} {variable};", parameter.ty)?;
            }
            self.write_passes(f, node, parameter, &variable)?;
            variables.push(variable);
        }
        let Some(path) = path else { return Ok(()) };
        let (is_void, arguments) =
            (node.parameters[0].ty == ParameterType::VOID, variables[1..].join(", "));
        let result = if is_void { String::new() } else { format!("{} = ", variables[0]) };
        let root = if path.len() == 1 { "::" } else { "" };
        writeln!(f, "    {result}{root}{}({arguments});", path.join("::"))
    }

    /// A matrix is passed whole, so its first register says all.
    fn write_passes(
        &self,
        f: &mut Formatter<'_>,
        node: &Node,
        target: &Parameter,
        variable: &str,
    ) -> fmt::Result {
        let Some(first) = target.first_input else { return Ok(()) };
        for part in node.feeds[first as usize].parts(target.ty.mask()) {
            let Some(value) = part.value else { continue };
            let source =
                self.variable(value.node, self.nodes[value.node].writer_of(value.register));
            let read: String =
                part.mask.lanes().map(|lane| part.swizzle.get(lane).name()).collect();
            let written: String = part.mask.lanes().map(Coded::name).collect();
            let suffix = |letters: String, whole: Mask| {
                let is_whole = letters == whole.lanes().map(Coded::name).collect::<String>();
                if is_whole { String::new() } else { format!(".{letters}") }
            };
            let (written, read) =
                (suffix(written, target.ty.mask()), suffix(read, self.type_of(value).mask()));
            writeln!(f, "    {variable}{written} = {source}{read};")?;
        }
        Ok(())
    }
}
