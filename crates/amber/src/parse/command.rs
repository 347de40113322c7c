//! AmberScript: commands.

use glisten_base::limits;

use super::Result;
use super::amber::Parser;
use crate::script::*;
use crate::state::Draw;

impl Parser<'_> {
    /// The command that starts with `word`, inside `depth` repeats.
    pub(super) fn command(&mut self, word: &str, depth: u32) -> Result<Command> {
        let start = self.cursor.span;
        let action = match word {
            "RUN" => self.run()?,
            "EXPECT" => {
                let buffer = self.read_buffer()?;
                Action::Expect(buffer, self.expectation(buffer)?)
            }
            "COPY" => {
                let from = self.read_buffer()?;
                let () = self.cursor.expect("TO")?;
                let to = self.read_buffer()?;
                Action::Copy { from, to }
            }
            "CLEAR" => Action::Clear(self.read_pipeline()?),
            "CLEAR_COLOR" => Action::SetClearColor(
                self.read_pipeline()?,
                self.cursor.array()?.map(|value: f64| value / 255.0),
            ),
            "CLEAR_DEPTH" => {
                Action::SetClearDepth(self.read_pipeline()?, self.cursor.parse("a number")?)
            }
            "CLEAR_STENCIL" => Action::SetClearStencil(self.read_pipeline()?, self.cursor.count()?),
            "REPEAT" => {
                self.cursor
                    .within(limits::SCRIPT_REPEATS, u64::from(depth) + 1)?;
                let count = self.cursor.count()?;
                let mut commands = Vec::new();
                while let Some(word) = self.cursor.next_in_block()? {
                    commands.push(self.command(word, depth + 1)?);
                }
                Action::Repeat(count, commands)
            }
            _ => return Err(self.cursor.expected("a command")),
        };
        Ok(Command {
            action,
            span: start.to(self.cursor.span),
        })
    }

    fn read_pipeline(&mut self) -> Result<PipelineId> {
        self.pipelines.read(&mut self.cursor, "a pipeline")
    }

    fn run(&mut self) -> Result<Action> {
        self.cursor.eat("TIMED_EXECUTION");
        let id = self.read_pipeline()?;
        let cursor = &mut self.cursor;
        if let Some(state) = &self.script.pipelines[id].rays {
            return Ok(Action::Trace(id, super::rays::trace(cursor, state)?));
        } else if self.script.pipelines[id].graphics.is_none() {
            return Ok(Action::Dispatch(
                id,
                [cursor.count()?, cursor.count()?, cursor.count()?],
            ));
        }
        let draw = match cursor.next() {
            word @ ("DRAW_RECT" | "DRAW_GRID") => {
                let () = cursor.expect("POS")?;
                let corner = cursor.array()?;
                let () = cursor.expect("SIZE")?;
                let size = cursor.array()?;
                let cells = if word == "DRAW_RECT" {
                    [1; 2]
                } else {
                    cursor.expect("CELLS").and_then(|()| cursor.array())?
                };
                Draw::Grid {
                    corner,
                    size,
                    cells,
                    is_patch: false,
                }
            }
            "DRAW_MESH_TASKS" => Draw::Meshes([cursor.count()?, cursor.count()?, cursor.count()?]),
            "DRAW_ARRAY" => Draw::Vertices {
                topology: cursor.expect("AS").and_then(|()| cursor.topology())?,
                indexed: cursor.eat("INDEXED"),
                first: cursor.count_after("START_IDX")?.unwrap_or(0),
                count: cursor.count_after("COUNT")?,
                first_instance: cursor.count_after("START_INSTANCE")?.unwrap_or(0),
                instances: cursor.count_after("INSTANCE_COUNT")?.unwrap_or(1),
            },
            _ => {
                return Err(
                    cursor.expected("`DRAW_RECT`, `DRAW_GRID`, `DRAW_ARRAY` or `DRAW_MESH_TASKS`")
                );
            }
        };
        Ok(Action::Draw(id, draw))
    }

    fn expectation(&mut self, buffer: BufferId) -> Result<Expectation> {
        let bounded = match self.cursor.next() {
            "IDX" => return self.indexed_expectation(buffer),
            "EQ_BUFFER" => return self.read_buffer().map(Expectation::SameBytes),
            "RMSE_BUFFER" => Expectation::RootMeanSquare,
            "EQ_HISTOGRAM_EMD_BUFFER" => Expectation::Histogram,
            _ => return Err(self.cursor.expected("`IDX` or a comparison of buffers")),
        };
        let other = self.read_buffer()?;
        let () = self.cursor.expect("TOLERANCE")?;
        Ok(bounded(other, self.cursor.parse("a number")?))
    }

    fn indexed_expectation(&mut self, buffer: BufferId) -> Result<Expectation> {
        let cursor = &mut self.cursor;
        let tolerances = |cursor: &mut super::cursor::Cursor| {
            if cursor.eat("TOLERANCE") {
                cursor.tolerances()
            } else {
                Ok(Vec::new())
            }
        };
        let x = cursor.count()?;
        if cursor.peek().starts_with(|c: char| c.is_ascii_digit()) {
            let y = cursor.count()?;
            let () = cursor.expect("SIZE")?;
            let size = cursor.array()?;
            let channels = cursor.read("`EQ_RGB` or `EQ_RGBA`", |word| {
                matches!(word, "EQ_RGB" | "EQ_RGBA").then_some(word)
            })?;
            let color = channels[3..]
                .chars()
                .map(|_| Ok(cursor.parse::<f64>("a number")? / 255.0))
                .collect::<Result<_>>()?;
            return Ok(Expectation::Pixels {
                origin: [x, y],
                size,
                color,
                tolerances: tolerances(cursor)?,
            });
        }
        let tolerances = tolerances(cursor)?;
        let format = self.script.buffers[buffer].format.clone();
        let relation = cursor.read("a comparison", |word| {
            Relation::from_words(["EQ", "NE", "LT", "LE", "GT", "GE"], word)
        })?;
        Ok(Expectation::Values {
            offset: x as usize,
            format,
            relation,
            tolerances,
            values: cursor.values()?,
        })
    }
}

impl Relation {
    /// `words` spell the relations in the order of their declaration.
    pub(super) fn from_words(words: [&str; 6], word: &str) -> Option<Relation> {
        use Relation::*;
        Some(
            [Equal, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual]
                [words.iter().position(|&each| each == word)?],
        )
    }
}
