//! Answers the requests about a workgroup that has stopped. Each invocation is a thread.

use std::sync::MutexGuard;

use glisten_base::unpoisoned;
use glisten_device::observe::{Variable, Workgroup};
use glisten_ir::TypeKind;
use serde_json::{Value, json};

use super::control::{Motion, Stop, Stride};
use super::server::while_running;
use super::{Debugger, Session};
use crate::dap::messages::{Answer, Inspect, Request};
use crate::expression::{Found, parse};
use crate::program::{Program, Site};
use crate::stack::Stacks;
use crate::variables::{Named, View};

/// So many elements are listed at once. A client may ask for the rest by pages.
const PAGE: u32 = 1000;

/// What a number that the client has been given stands for, in a frame of an invocation.
#[derive(Clone, Copy)]
struct Handle {
    invocation: usize,
    frame: usize,
    what: Listing,
}

#[derive(Clone, Copy)]
enum Listing {
    Locals,
    Globals,
    Parts(Variable),
}

pub struct Stopped<'s, 'w, 'a, 'r> {
    program: &'s Program,
    stacks: &'s Stacks,
    workgroup: &'s mut Workgroup<'w, 'a, 'r>,
    stop: Stop,
    /// By their numbers, less 1. A frame has that of its locals.
    handles: Vec<Handle>,
}

impl<'s, 'w, 'a, 'r> Stopped<'s, 'w, 'a, 'r> {
    pub fn new(
        program: &'s Program,
        stacks: &'s Stacks,
        workgroup: &'s mut Workgroup<'w, 'a, 'r>,
        stop: Stop,
    ) -> Self {
        Stopped {
            program,
            stacks,
            workgroup,
            stop,
            handles: Vec::new(),
        }
    }

    /// Until the client lets the shader go on, or leaves.
    pub fn serve(mut self, debugger: &Debugger, mut guard: MutexGuard<Option<Session>>) {
        while let Some(session) = &mut *guard
            && let Some(waiting) = &mut session.stopped
        {
            match waiting.pop_front() {
                Some(request) => self.answer(session, &request),
                None => guard = unpoisoned(debugger.changed.wait(guard)),
            }
        }
        debugger.changed.notify_all();
    }

    fn answer(&mut self, session: &mut Session, request: &Request) {
        let mut too_late = Default::default();
        let answer = request.arguments().and_then(|arguments: Inspect| {
            let stride = match request.command.as_str() {
                "threads" => return Ok(self.threads()),
                "stackTrace" => return self.stack_trace(session, &arguments),
                "scopes" => return self.scopes(&arguments),
                "variables" => return self.variables(&arguments),
                "evaluate" => return self.evaluate(&arguments),
                "setVariable" => return self.set_variable(&arguments),
                "exceptionInfo" => return Ok(self.exception()),
                "continue" => None,
                "next" => Some(Stride::Over),
                "stepIn" => Some(Stride::In),
                "stepOut" => Some(Stride::Out),
                other => return Err(format!("the request `{other}` is not supported")),
            };
            if let Some(stride) = stride {
                let invocation = self.invocation(&arguments)?;
                session.motion = Motion::Step {
                    who: self.stacks.who(invocation),
                    from: self.stacks.depth(invocation, self.workgroup),
                    stride,
                };
            }
            too_late = session.stopped.take().unwrap_or_default();
            Ok(json!({ "allThreadsContinued": true }))
        });
        session.client.send(request.response(answer));
        for request in too_late {
            session
                .client
                .send(request.response(while_running(&request)));
        }
    }

    fn invocation(&self, arguments: &Inspect) -> Result<usize, &'static str> {
        let invocation = arguments.thread_id.checked_sub(1);
        invocation
            .filter(|&it| it < self.stacks.invocations.len())
            .ok_or("there is no such thread")
    }

    fn number(&mut self, handle: Handle) -> usize {
        self.handles.push(handle);
        self.handles.len()
    }

    fn handle(&self, number: usize) -> Result<Handle, &'static str> {
        let handle = number.checked_sub(1).and_then(|it| self.handles.get(it));
        handle
            .copied()
            .ok_or("that reference is from before the shader last ran")
    }

    fn view(
        &mut self,
        Handle {
            invocation, frame, ..
        }: Handle,
    ) -> View<'_, 'w, 'a, 'r> {
        View {
            program: self.program,
            stack: &self.stacks.invocations[invocation],
            workgroup: self.workgroup,
            invocation,
            frame,
        }
    }

    fn threads(&self) -> Value {
        let mut threads = Vec::new();
        for (invocation, stack) in self.stacks.invocations.iter().enumerate() {
            if invocation == self.stop.invocation || !(stack.is_helper() || stack.frames.is_empty())
            {
                threads.push(json!({ "id": invocation + 1, "name": stack.identity.to_string() }));
            }
        }
        json!({ "threads": threads })
    }

    fn stack_trace(&mut self, session: &mut Session, arguments: &Inspect) -> Answer {
        let invocation = self.invocation(arguments)?;
        let frames = &self.stacks.invocations[invocation].frames;
        let wanted = frames
            .iter()
            .enumerate()
            .rev()
            .skip(arguments.start as usize);
        let most = if arguments.count == 0 {
            usize::MAX
        } else {
            arguments.count as usize
        };
        let mut listed = Vec::new();
        for (position, frame) in wanted.take(most) {
            let (Site::Enter { function, .. }, Some(place)) = (
                self.program.site(frame.function),
                self.program.place(frame.statement),
            ) else {
                unreachable!("a frame is at a statement of a function")
            };
            listed.push(json!({
                "id": self.number(Handle { invocation, frame: position, what: Listing::Locals }),
                "name": function,
                "source": session.source(&self.program.files[place.file]),
                "line": session.numbering.line(place.line),
                "column": session.numbering.column(place.column),
            }));
        }
        Ok(json!({ "stackFrames": listed, "totalFrames": frames.len() }))
    }

    fn scopes(&mut self, arguments: &Inspect) -> Answer {
        let locals = arguments.frame_id.unwrap_or(0);
        let globals = self.number(Handle {
            what: Listing::Globals,
            ..self.handle(locals)?
        });
        Ok(json!({ "scopes": [
            { "name": "Locals", "presentationHint": "locals", "variablesReference": locals, "expensive": false },
            { "name": "Globals", "variablesReference": globals, "expensive": false },
        ] }))
    }

    fn list(&mut self, handle: Handle, start: u32, count: u32) -> Vec<Named> {
        let mut view = self.view(handle);
        match handle.what {
            Listing::Locals => view.locals(),
            Listing::Globals => view.globals(),
            Listing::Parts(whole) => {
                let count = if count == 0 { PAGE } else { count.min(PAGE) };
                let indices = start..start.saturating_add(count);
                indices.map_while(|index| view.part(whole, index)).collect()
            }
        }
    }

    fn is_array(&self, variable: Variable) -> bool {
        matches!(
            self.workgroup.module().types.kind(variable.ty()),
            TypeKind::Array { .. }
        )
    }

    fn variables(&mut self, arguments: &Inspect) -> Answer {
        let handle = self.handle(arguments.variables_reference)?;
        let is_indexed = matches!(handle.what, Listing::Parts(whole) if self.is_array(whole));
        let mut listed = Vec::new();
        if arguments
            .filter
            .as_ref()
            .is_none_or(|filter| (filter == "indexed") == is_indexed)
        {
            for named in self.list(handle, arguments.start, arguments.count) {
                let mut described = self.describe(handle, &named, "value");
                described["name"] = named.name.into();
                listed.push(described);
            }
        }
        Ok(json!({ "variables": listed }))
    }

    /// With its summary under `key`.
    fn describe(&mut self, handle: Handle, named: &Named, key: &str) -> Value {
        let mut view = self.view(handle);
        let type_name = named.type_name.clone();
        let mut described = json!({
            key: view.summary(named.variable),
            "type": type_name.unwrap_or_else(|| view.type_name(named.variable.ty())),
            "variablesReference": 0,
        });
        let whole = view.followed(named.variable);
        if let Some(count @ 1..) = self.workgroup.part_count(whole) {
            let what = Listing::Parts(whole);
            described["variablesReference"] = self.number(Handle { what, ..handle }).into();
            if self.is_array(whole) {
                described["indexedVariables"] = count.min(i32::MAX as u32).into();
            }
        }
        described
    }

    fn evaluate(&mut self, arguments: &Inspect) -> Answer {
        let handle = match arguments.frame_id {
            Some(number) => self.handle(number)?,
            None => Handle {
                invocation: self.stop.invocation,
                frame: self.stacks.invocations[self.stop.invocation]
                    .frames
                    .len()
                    .saturating_sub(1),
                what: Listing::Locals,
            },
        };
        let mut view = self.view(handle);
        Ok(match view.evaluate(&parse(&arguments.expression)?)? {
            Found::Variable(named) => self.describe(handle, &named, "result"),
            Found::Numbers(numbers) => json!({
                "result": crate::variables::spell(&numbers),
                "type": view.type_name(numbers.shape.ty()),
                "variablesReference": 0,
            }),
        })
    }

    fn set_variable(&mut self, arguments: &Inspect) -> Answer {
        let handle = self.handle(arguments.variables_reference)?;
        let index = arguments.name.trim_matches(['[', ']']).parse().unwrap_or(0);
        let listed = self.list(handle, index, 0);
        let named = listed.into_iter().find(|it| it.name == arguments.name);
        let named = named.ok_or("there is no such variable")?;
        self.view(handle)
            .assign(named.variable, &parse(&arguments.value)?)?;
        Ok(self.describe(handle, &named, "value"))
    }

    fn exception(&self) -> Value {
        json!({
            "exceptionId": "fault in a shader",
            "description": self.stop.text.as_deref().unwrap_or_default(),
            "breakMode": "always",
        })
    }
}
