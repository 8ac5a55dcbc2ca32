//! Works out how a run's program is run again.

use std::path::Path;

use argus_core::{Run, Value, printable};
use argus_watch::Program;

use crate::source::{self, Source};

/// What the run says about itself, as far as the project's own files bear it out.
pub(crate) fn guess(run: &Run, root: &Path) -> Option<Program> {
    let mut program = Program::default();
    let needs_more = ["context", "configurable"].iter().any(|key| run.recipe.get(key).is_some());
    match (command_of(run, root), graph_of(run, root)) {
        // A graph starts from the run's own input, wherever the program had that from.
        (Some(_), Some((graph, true))) if !needs_more => program.graph = Some(graph),
        (Some(command), _) => program.command = command,
        (None, graph) => program.graph = Some(graph?.0),
    }
    Some(program)
}

pub(crate) fn is_of_a_graph(run: &Run) -> bool {
    run.steps.iter().any(|step| !step.input.is_null()) && run.summary.imported_size.is_none()
}

/// As `MODULE:ATTR`, and whether it can be imported without running the program.
fn graph_of(run: &Run, root: &Path) -> Option<(String, bool)> {
    let steps = run.steps.iter().filter(|_| is_of_a_graph(run));
    let places = steps.flat_map(|step| {
        step.location.iter().chain(step.calls.iter().filter_map(|call| call.location.as_ref()))
    });
    let script = script_of(run, root).map(|(_, source)| source);
    let script_path = script.as_ref().map(|it| it.path.clone());
    let mut sources = places.take(20).filter_map(|place| Source::at(place, root)).chain(script);
    let named = sources.find(|source| source.graph().is_some());
    let source = named.or_else(|| is_of_a_graph(run).then(|| only_graph_in(root))?)?;
    let is_quiet = source.has_main_guard() || Some(&source.path) != script_path.as_ref();
    Some((format!("{}:{}", source.path.display(), source.graph()?), is_quiet))
}

/// The nodes of a prebuilt agent are the library's, so its run names no file that builds it.
fn only_graph_in(root: &Path) -> Option<Source> {
    let is_test = |file: &Path| file.iter().any(|part| part.to_string_lossy().starts_with("test"));
    let sources = source::files_in(root, &["py"])
        .filter_map(|file| Source::at(&format!("{}:1", file.display()), root));
    let mut found = sources.filter(|it| !is_test(&it.path) && it.builds_a_graph());
    found.next().filter(|_| found.next().is_none())
}

fn recorded_words(run: &Run) -> Vec<String> {
    run.recipe.at("command").items().map(Value::to_string).collect()
}

/// The file of the project that its command line runs, and where that stands in the line.
fn script_of(run: &Run, root: &Path) -> Option<(usize, Source)> {
    let words = recorded_words(run);
    let files: Vec<_> = match words.as_slice() {
        [_, flag, module, ..] if flag == "-m" => {
            let module = module.replace('.', "/");
            let files = ["", "src/"]
                .map(|it| [format!("{it}{module}.py"), format!("{it}{module}/__main__.py")]);
            // Any other module of that name would be someone else's code.
            files
                .concat()
                .into_iter()
                .filter(|it| root.join(it).is_file())
                .map(|it| (2, it))
                .collect()
        }
        _ => words.into_iter().enumerate().skip(1).collect(),
    };
    files.into_iter().find_map(|(at, file)| {
        Some((at, Source::at(&format!("{file}:1"), root).filter(Source::is_own)?))
    })
}

fn command_of(run: &Run, root: &Path) -> Option<Vec<String>> {
    let mut words = recorded_words(run);
    let (at, script) = script_of(run, root)?;
    let runner = Path::new(words.first()?).file_name()?.to_str()?.to_owned();
    match (runner.as_str(), at) {
        ("python", 2) if words[1] == "-m" => {}
        ("python" | "node" | "tsx" | "bun", 1) => words[at] = script.path.to_str()?.to_owned(),
        _ => return None,
    }
    words[0] = runner;
    words.iter().all(|word| !word.contains("[REDACTED]")).then_some(words)
}

/// What follows `argus replay ID` to run `program`.
pub(crate) fn arguments_for(program: &Program) -> String {
    let words: Vec<_> = program.command.iter().map(|word| for_a_shell(word)).collect();
    match &program.graph {
        Some(graph) => format!("--graph {}", for_a_shell(graph)),
        None => format!("-- {}", words.join(" ")),
    }
}

/// A run's id may have been chosen by whoever sent it.
pub(crate) fn for_a_shell(word: &str) -> String {
    let word = printable(word);
    let is_plain = word.chars().all(|c| c.is_ascii_alphanumeric() || "_-./:".contains(c));
    if is_plain && !word.is_empty() { word } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

/// Whether a command is Python, started so that it loads the seal.
pub(crate) fn is_sealable(line: &[String]) -> bool {
    let Some((first, rest)) = line.split_first() else { return false };
    let name = Path::new(first).file_name().unwrap_or_default().to_string_lossy();
    let version = name.strip_prefix("python").map(|it| it.trim_end_matches(".exe"));
    let is_python = version.is_some_and(|it| it.chars().all(|c| c.is_ascii_digit() || c == '.'));
    // These flags take no value, and leave the path of modules alone.
    let is_harmless = |flag: &String| flag[1..].chars().all(|c| "bBOqsuvP".contains(c));
    let mut flags =
        rest.iter().take_while(|it| it.starts_with('-') && !["-m", "-c"].contains(&it.as_str()));
    name.ends_with(".py") || is_python && flags.all(is_harmless)
}

/// `name` as it may stand in a file's name, or as a key of the `programs` option.
pub(crate) fn slug(name: &str) -> String {
    let letters = name.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' });
    Some(letters.take(40).collect::<String>()).filter(|it| !it.is_empty()).unwrap_or("run".into())
}
