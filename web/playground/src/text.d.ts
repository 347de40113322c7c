// The bundler imports a shader as its text.

declare module '*.frag' {
  const text: string;
  export default text;
}
declare module '*.comp' {
  export { default } from '*.frag';
}
declare module '*.hlsl' {
  export { default } from '*.frag';
}
declare module '*.slang' {
  export { default } from '*.frag';
}
