//! What the protocol calls each kind of item.

use glisten_index::ItemKind;
use lsp_types::{CompletionItemKind, SemanticTokenType, SymbolKind};

pub struct Presentation {
    pub completion: CompletionItemKind,
    pub symbol: SymbolKind,
    pub token: SemanticTokenType,
}

macro_rules! presentations {
    ($($kind:ident $completion:ident $symbol:ident $token:ident;)*) => {
        pub const KINDS: &[ItemKind] = &[$(ItemKind::$kind),*];

        pub fn presentation(kind: ItemKind) -> Presentation {
            match kind {
                $(ItemKind::$kind => Presentation {
                    completion: CompletionItemKind::$completion,
                    symbol: SymbolKind::$symbol,
                    token: SemanticTokenType::$token,
                }),*
            }
        }
    };
}

presentations! {
    Variable VARIABLE VARIABLE VARIABLE;
    Constant CONSTANT CONSTANT VARIABLE;
    Parameter VARIABLE VARIABLE PARAMETER;
    Member FIELD FIELD PROPERTY;
    Function FUNCTION FUNCTION FUNCTION;
    Method METHOD METHOD METHOD;
    Struct STRUCT STRUCT STRUCT;
    Interface INTERFACE INTERFACE INTERFACE;
    Enum ENUM ENUM ENUM;
    Enumerator ENUM_MEMBER ENUM_MEMBER ENUM_MEMBER;
    Type CLASS CLASS TYPE;
    Namespace MODULE NAMESPACE NAMESPACE;
    Macro CONSTANT CONSTANT MACRO;
    Keyword KEYWORD KEY KEYWORD;
}
