//! Talks to the server as an editor would. In a text, `$0` is the cursor.

mod editor;
mod glsl;
mod hlsl;
mod project;
mod rename;
