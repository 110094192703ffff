//! The compiler's stages, called one at a time.

use std::cell::RefCell;

use ferrofx_base::{Diagnostic, Diagnostics, SourceMap};
use ferrofx_ir::Shader;
use ferrofx_ir::effect::Program;
use ferrofx_sema::hir;
use ferrofx_syntax::{self as syntax, preprocess};

use crate::jobs::Job;

fn step<T>(work: impl FnOnce(&mut Diagnostics) -> Option<T>) -> Result<T, String> {
    let mut diagnostics = Diagnostics::default();
    let result = work(&mut diagnostics).filter(|_| !diagnostics.has_errors());
    let error =
        diagnostics.iter().find(|diagnostic| diagnostic.severity == ferrofx::Severity::Error);
    result.ok_or_else(|| error.cloned().map_or_else(String::new, describe))
}

fn describe(error: Diagnostic) -> String {
    format!("{}: {}", error.code, error.message)
}

pub fn parse(job: &mut Job) -> Result<syntax::ast::Ast, String> {
    let name = job.path.to_string_lossy();
    let input = preprocess::Input {
        name: &name,
        text: &job.text,
        defines: &job.defines,
        includes: Some(&mut job.includes),
    };
    let dialect = syntax::Dialect::new(job.options.profile, job.options.flags);
    step(|diagnostics| syntax::parse(&mut SourceMap::default(), input, dialect, diagnostics))
}

pub fn check(job: &Job, ast: syntax::ast::Ast) -> Result<hir::Unit, String> {
    step(|diagnostics| {
        ferrofx_sema::check(ast, job.options.profile, job.options.flags, diagnostics)
    })
}

pub fn lower(job: &Job, unit: &hir::Unit) -> Result<Shader, String> {
    let entry = ferrofx_lower::entry_point(unit, &job.options.entry).map_err(describe)?;
    step(|diagnostics| {
        ferrofx_lower::lower(unit, entry, job.options.profile, job.options.flags, &[], diagnostics)
    })
}

/// The three stages above.
pub fn unoptimised(job: &mut Job) -> Result<Shader, String> {
    let ast = parse(job)?;
    lower(job, &check(job, ast)?)
}

pub fn optimise(mut shader: Shader) -> Result<Shader, String> {
    step(|diagnostics| {
        ferrofx_opt::run(&mut shader, diagnostics);
        Some(shader)
    })
}

pub fn emit(shader: &Shader) -> Result<Vec<u8>, String> {
    ferrofx_codegen::emit(shader).map_err(describe)
}

pub fn lift(bytecode: &[u8]) -> Result<Shader, String> {
    optimise(ferrofx_lift::lift(bytecode, &Default::default()).map_err(describe)?)
}

/// The optimised IR and the bytecode of a job's entry point, or of each shader that its effect compiles.
pub fn shaders(job: &mut Job) -> Result<Vec<(Shader, Vec<u8>)>, String> {
    if job.options.profile.stage != ferrofx::Stage::Effect {
        let shader = optimise(unoptimised(job)?)?;
        return emit(&shader).map(|bytecode| vec![(shader, bytecode)]);
    }
    let (ast, shaders) = (parse(job)?, RefCell::new(Vec::new()));
    let finish = |mut program: Program, diagnostics: &mut Diagnostics| {
        if let Program::Compiled(shader) = &mut program {
            ferrofx_opt::run(shader, diagnostics);
        }
        let bytecode = ferrofx_codegen::emit_effect_program(&program);
        let bytecode = bytecode.map_err(|error| diagnostics.push(error)).ok()?;
        if let Program::Compiled(shader) = program {
            shaders.borrow_mut().push((*shader, bytecode.clone()));
        }
        Some(bytecode)
    };
    let (unit, options) = (check(job, ast)?, &job.options);
    step(|it| ferrofx_lower::effect(&unit, options.profile, options.flags, &finish, it))?;
    Ok(shaders.into_inner())
}
