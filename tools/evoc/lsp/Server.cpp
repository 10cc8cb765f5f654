// evoc lsp: answers an editor's messages from the documents that it has open.
#include "compiler/frontend/Formatter.h"
#include "compiler/frontend/Library.h"
#include "runtime/support/CacheFolder.h"
#include "runtime/support/Files.h"
#include "runtime/support/Hash.h"
#include "tools/evoc/Commands.h"
#include "tools/evoc/lsp/Document.h"

#include <llvm/ADT/StringExtras.h>

#if __has_include(<llvm/Support/LSP/Transport.h>)
#include <llvm/Support/LSP/Transport.h>
namespace protocol = llvm::lsp;
#else
// LLVM 21 has it in MLIR.
#include <mlir/Tools/lsp-server-support/Transport.h>
namespace protocol = mlir::lsp;
#endif

namespace evoc::editor {
namespace {

using protocol::Callback;
using JsonValue = llvm::json::Value;

/// A column of the protocol counts UTF-16 units, of which a character of four bytes has two.
int unitsOf(char byte) { return (byte & 0xC0) == 0x80 ? 0 : (byte & 0xF8) == 0xF0 ? 2 : 1; }

protocol::Position positionOf(const frontend::SourceFile &file, size_t offset) {
  protocol::Position position(file.lineAt(offset) - 1);
  for (const char *byte = file.line(position.line + 1).data(); byte < file.text().data() + offset;
       ++byte)
    position.character += unitsOf(*byte);
  return position;
}

size_t offsetOf(const frontend::SourceFile &file, protocol::Position position) {
  if (position.line < 0 || position.line >= file.lineCount())
    return file.text().size();
  std::string_view rest = file.line(position.line + 1);
  for (int units = 0; !rest.empty() && (units < position.character || unitsOf(rest[0]) == 0);
       rest.remove_prefix(1))
    units += unitsOf(rest[0]);
  return rest.data() - file.text().data();
}

protocol::Range rangeOf(Span span) {
  return {positionOf(*span.file, span.begin), positionOf(*span.file, span.end)};
}

std::string asUtf8(const std::string &text) {
  return llvm::json::isUTF8(text) ? text : llvm::json::fixUTF8(text);
}

std::string typeText(const frontend::Sketch &sketch, const std::string &indent) {
  if (sketch.fields.empty())
    return sketch.type;
  std::string text = "{\n";
  for (const frontend::Sketch &field : sketch.fields)
    text += fmt::format("{}  {}: {},\n", indent, field.name, typeText(field, indent + "  "));
  return text + indent + '}';
}

/// A line for each way in which it is used.
std::string declarationText(const Meaning &meaning) {
  const std::string head =
      meaning.keyword.empty() ? meaning.name : fmt::format("{} {}", meaning.keyword, meaning.name);
  std::vector<std::string> lines;
  for (const frontend::Sketch &sketch : meaning.sketches)
    lines.push_back(meaning.kind == Meaning::Kind::Function
                        ? sketch.type
                        : fmt::format("{}: {}", head, typeText(sketch, "")));
  return asUtf8(lines.empty() ? head : llvm::join(lines, "\n"));
}

/// The library is built in, so an editor gets a copy of it that cannot be written.
std::optional<std::string> pathToOpen(const frontend::SourceFile &file) {
  namespace fs = std::filesystem;
  if (file.kind() != frontend::SourceFile::Kind::Library)
    return file.path();
  const fs::path folder = openCacheFolder().value_or("");
  const fs::path path =
      folder / "library" / hashText(file.text()) / fs::path(file.path()).filename();
  std::error_code ignored;
  if (folder.empty() || fs::exists(path, ignored))
    return folder.empty() ? std::nullopt : std::optional<std::string>(path);
  fs::create_directories(path.parent_path(), ignored);
  if (!replaceFile(path, file.text()))
    return std::nullopt;
  fs::permissions(path, fs::perms::owner_read, ignored);
  return path.string();
}

class Server {
public:
  explicit Server(protocol::MessageHandler &handler)
      : publish(handler.outgoingNotification<protocol::PublishDiagnosticsParams>(
            "textDocument/publishDiagnostics")) {
    handler.method("initialize", this, &Server::initialize);
    handler.method("shutdown", this, &Server::shutDown);
    handler.notification("textDocument/didOpen", this, &Server::open);
    handler.notification("textDocument/didChange", this, &Server::change);
    handler.notification("textDocument/didSave", this, &Server::save);
    handler.notification("textDocument/didClose", this, &Server::close);
    handler.method("textDocument/hover", this, &Server::hover);
    handler.method("textDocument/definition", this, &Server::define);
    handler.method("textDocument/completion", this, &Server::complete);
    handler.method("textDocument/formatting", this, &Server::format);
  }

  bool wasShutDown = false;

private:
  struct Open {
    std::unique_ptr<Document> document;
    int64_t version = 0;
  };
  /// Parameters of which only the document matters.
  using DocumentParams = protocol::DocumentSymbolParams;

  // NOLINTNEXTLINE(readability-convert-member-functions-to-static): the handler takes members.
  void initialize(const protocol::NoParams &, Callback<JsonValue> reply) {
    using Object = llvm::json::Object;
    Object capabilities{
        {"textDocumentSync",
         Object{{"openClose", true},
                {"change", static_cast<int>(protocol::TextDocumentSyncKind::Full)},
                {"save", true}}},
        {"hoverProvider", true},
        {"definitionProvider", true},
        {"completionProvider", Object{{"triggerCharacters", llvm::json::Array{"."}}}},
        {"documentFormattingProvider", true}};
    reply(Object{{"capabilities", std::move(capabilities)},
                 {"serverInfo", Object{{"name", "evoc"}, {"version", EVOC_VERSION}}}});
  }

  void shutDown(const protocol::NoParams &, Callback<std::nullptr_t> reply) {
    wasShutDown = true;
    reply(nullptr);
  }

  void analyze(const protocol::URIForFile &uri, const std::string &text, int64_t version) {
    protocol::PublishDiagnosticsParams params(uri, version);
    auto add = [&](protocol::Range range, const std::string &message,
                   protocol::DiagnosticSeverity severity) {
      return &params.diagnostics.emplace_back(
          protocol::Diagnostic{range, severity, "evoc", asUtf8(message)});
    };
    const bool fits = text.size() <= frontend::mostSourceBytes;
    if (!fits)
      add({}, "a source file can have at most 16 MiB", protocol::DiagnosticSeverity::Error);
    const Open &kept =
        documents[uri] = {std::make_unique<Document>(uri.file().str(), fits ? text : ""), version};
    const frontend::Analysis &analysis = kept.document->analysis();
    const bool isLibrarys = llvm::any_of(
        frontend::libraryFiles(), [&](const auto &each) { return each.second.text == text; });
    for (const auto *list : {&analysis.errors, &analysis.warnings}) {
      for (const frontend::Diagnostic &each :
           isLibrarys ? llvm::ArrayRef<frontend::Diagnostic>() : llvm::ArrayRef(*list)) {
        auto &notes = add(rangeOf(each.span),
                          each.message + (each.hint.empty() ? "" : "\nhint: " + each.hint),
                          list == &analysis.errors ? protocol::DiagnosticSeverity::Error
                                                   : protocol::DiagnosticSeverity::Warning)
                          ->relatedInformation.emplace();
        for (const frontend::Label &note : each.notes)
          notes.emplace_back(protocol::Location(uri, rangeOf(note.span)), asUtf8(note.text));
      }
    }
    publish(params);
  }

  void open(const protocol::DidOpenTextDocumentParams &params) {
    analyze(params.textDocument.uri, params.textDocument.text, params.textDocument.version);
  }

  void change(const protocol::DidChangeTextDocumentParams &params) {
    const Document *document = find(params.textDocument.uri);
    std::string text = document ? document->source().text() : "";
    for (const protocol::TextDocumentContentChangeEvent &event : params.contentChanges) {
      const frontend::SourceFile before("", text, frontend::SourceFile::Kind::User);
      text = !event.range
                 ? event.text
                 : before.text().substr(0, offsetOf(before, event.range->start)) + event.text +
                       before.text().substr(offsetOf(before, event.range->end));
    }
    analyze(params.textDocument.uri, text, params.textDocument.version);
  }

  /// The others may import it.
  void save(const DocumentParams &params) {
    for (const auto &[uri, other] : documents)
      if (uri != params.textDocument.uri)
        analyze(uri, std::string(other.document->source().text()), other.version);
  }

  void close(const DocumentParams &params) {
    if (const auto closed = documents.extract(params.textDocument.uri))
      publish({closed.key(), closed.mapped().version});
  }

  Document *find(const protocol::URIForFile &uri) {
    const auto found = documents.find(uri);
    return found == documents.end() ? nullptr : found->second.document.get();
  }

  std::optional<std::pair<Span, Meaning>>
  meaningAt(const protocol::TextDocumentPositionParams &params) {
    Document *document = find(params.textDocument.uri);
    const frontend::Token *token =
        document ? document->tokenAt(offsetOf(document->source(), params.position)) : nullptr;
    const std::optional<Meaning> meaning = token ? document->meaningOf(*token) : std::nullopt;
    return meaning ? std::optional(std::pair(token->span, *meaning)) : std::nullopt;
  }

  void hover(const protocol::TextDocumentPositionParams &params, Callback<JsonValue> reply) {
    const auto found = meaningAt(params);
    if (!found)
      return reply(nullptr);
    const auto &[span, meaning] = *found;
    protocol::Hover answer(rangeOf(span));
    answer.contents.value =
        fmt::format("```evo\n{}\n```{}{}", declarationText(meaning),
                    meaning.comment.empty() ? "" : "\n\n", asUtf8(meaning.comment));
    reply(answer);
  }

  void define(const protocol::TextDocumentPositionParams &params,
              Callback<std::vector<protocol::Location>> reply) {
    const auto found = meaningAt(params);
    const Span declared = found ? found->second.declared : Span();
    std::vector<protocol::Location> places;
    if (declared.is(frontend::SourceFile::Kind::User))
      places.emplace_back(params.textDocument.uri, rangeOf(declared));
    else if (const std::optional<std::string> path =
                 declared.file ? pathToOpen(*declared.file) : std::nullopt)
      if (auto uri = llvm::expectedToOptional(
              protocol::URIForFile::fromFile(std::filesystem::absolute(*path).string())))
        places.emplace_back(*uri, rangeOf(declared));
    reply(std::move(places));
  }

  void complete(const protocol::TextDocumentPositionParams &params,
                Callback<protocol::CompletionList> reply) {
    using Kind = protocol::CompletionItemKind;
    constexpr Kind kinds[] = {Kind::Variable, Kind::Function, Kind::Module, Kind::Field,
                              Kind::Keyword};
    protocol::CompletionList list;
    if (Document *document = find(params.textDocument.uri)) {
      for (const Meaning &offer :
           document->completionsAt(offsetOf(document->source(), params.position))) {
        protocol::CompletionItem &item =
            list.items.emplace_back(asUtf8(offer.name), kinds[static_cast<size_t>(offer.kind)]);
        item.detail = offer.sketches.empty() ? "" : asUtf8(offer.sketches.front().type);
        if (!offer.comment.empty())
          item.documentation = {protocol::MarkupKind::Markdown, asUtf8(offer.comment)};
      }
    }
    reply(std::move(list));
  }

  void format(const DocumentParams &params, Callback<std::vector<protocol::TextEdit>> reply) {
    std::vector<protocol::TextEdit> edits;
    if (const Document *document = find(params.textDocument.uri)) {
      const frontend::SourceFile &file = document->source();
      if (const Expected<std::string> text = frontend::formatSource(file);
          text && *text != file.text())
        edits.push_back({rangeOf({&file, 0, file.text().size()}), *text});
    }
    reply(std::move(edits));
  }

  protocol::OutgoingNotification<protocol::PublishDiagnosticsParams> publish;
  std::map<protocol::URIForFile, Open> documents;
};

} // namespace
} // namespace evoc::editor

int evoc::serveEditor() {
  protocol::JSONTransport transport(stdin, llvm::outs());
  protocol::MessageHandler handler(transport);
  editor::Server server(handler);
  // It ends with an error if the editor goes away without a word.
  llvm::consumeError(transport.run(handler));
  return server.wasShutDown ? exitSuccess : exitDifference;
}
