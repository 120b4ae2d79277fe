package guard

import (
	"errors"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"codehands/policy/fault"
)

// parsePOSIX reads text as Bash would, or else as Zsh.
func parsePOSIX(text string) (*syntax.File, error) {
	file, err := parseAs(syntax.LangBash, text)
	if err == nil || fault.Is(err, fault.TooLarge) {
		return file, err
	}
	if file, zshErr := parseAs(syntax.LangZsh, text); zshErr == nil || fault.Is(zshErr, fault.TooLarge) {
		return file, zshErr
	}
	return nil, err
}

func parseAs(language syntax.LangVariant, text string) (*syntax.File, error) {
	file, err := syntax.NewParser(syntax.Variant(language)).Parse(strings.NewReader(text), "")
	// Only its words tell the parser's limit from a syntax error.
	if failure, ok := errors.AsType[syntax.ParseError](err); ok && strings.HasPrefix(failure.Text, "nesting is deeper") {
		return nil, errTooDeep()
	}
	return file, err
}

// enter counts one level of syntax and reports whether to go into it.
func (t *trial) enter() bool {
	if t.depth >= maxDepth {
		t.stop(errTooDeep())
	}
	if t.verdict != nil {
		return false
	}
	t.depth++
	return true
}

func (t *trial) statements(list []*syntax.Stmt, input string) string {
	var outputs []string
	for _, statement := range list {
		if output := t.statement(statement, input); output != "" && t.spend(len(output)) {
			outputs = append(outputs, output)
		}
	}
	return strings.Join(outputs, "\n")
}

func (t *trial) statement(statement *syntax.Stmt, input string) string {
	if !t.enter() {
		return unknown
	}
	defer func() { t.depth-- }()
	if statement.Background {
		t.backgrounds = true
		defer t.subshell()()
	}
	for _, redirect := range statement.Redirs {
		input = t.redirect(redirect, input)
	}
	switch command := statement.Cmd.(type) {
	case nil:
		return ""
	case *syntax.CallExpr:
		return t.simple(command, input)
	case *syntax.BinaryCmd:
		return t.binary(command, input)
	case *syntax.Block:
		return t.statements(command.Stmts, input)
	case *syntax.Subshell:
		defer t.subshell()()
		return t.statements(command.Stmts, input)
	case *syntax.DeclClause:
		if len(command.Assigns) > 0 {
			defer t.subshell()() // as in `a=1 export b`, where a is set for that command alone
		}
	case *syntax.FuncDecl:
		if isForkBomb(command) {
			t.block([]string{command.Name.Value + "()"}, forkBomb)
		}
		defer t.subshell()()
		t.cwd = unknown // it runs wherever it is called
	}
	t.descend(statement.Cmd, input)
	return unknown
}

func (t *trial) binary(command *syntax.BinaryCmd, input string) string {
	if command.Op != syntax.Pipe && command.Op != syntax.PipeAll {
		return t.statements([]*syntax.Stmt{command.X, command.Y}, input)
	}
	defer t.subshell()()
	return t.statement(command.Y, t.statement(command.X, input))
}

// descend judges the statements and words anywhere below a node.
func (t *trial) descend(node syntax.Node, input string) {
	syntax.Walk(node, func(node syntax.Node) bool {
		switch node := node.(type) {
		case nil:
			t.depth--
		case *syntax.Stmt:
			t.statement(node, input)
		case *syntax.Word:
			t.word(node)
		case *syntax.Assign:
			t.assign(node)
		case *syntax.WordIter:
			for _, name := range append(node.Names, node.Name) {
				if name != nil {
					t.setVariable(name.Value, unknown)
				}
			}
			return t.enter()
		default:
			return t.enter()
		}
		return false
	})
}

func (t *trial) simple(command *syntax.CallExpr, input string) string {
	var words []string
	for _, word := range command.Args {
		words = append(words, t.fields(word)...)
	}
	if len(words) > 0 && len(command.Assigns) > 0 {
		defer t.subshell()()
	}
	for _, assign := range command.Assigns {
		t.assign(assign)
	}
	return t.run(words, input)
}

func (t *trial) assign(assign *syntax.Assign) {
	value := t.word(assign.Value)
	if assign.Array != nil {
		t.descend(assign.Array, unknown)
	}
	if assign.Index != nil {
		t.descend(assign.Index, unknown)
	}
	if assign.Naked || assign.Append || assign.Array != nil || assign.Index != nil {
		value = unknown
	}
	if assign.Name != nil {
		t.setVariable(assign.Name.Value, value)
	}
}

// redirect judges a redirection and returns the command's input after it.
func (t *trial) redirect(redirect *syntax.Redirect, input string) string {
	target := t.word(redirect.Word)
	switch redirect.Op {
	case syntax.Hdoc, syntax.DashHdoc:
		if redirect.Hdoc == nil {
			return ""
		}
		return t.parts(redirect.Hdoc.Parts, "$`\\")
	case syntax.WordHdoc:
		return target
	case syntax.RdrIn, syntax.DplIn:
		if strings.HasPrefix(target, downloaded) {
			return downloaded
		}
		return unknown
	default:
		if isRawDevice(target) {
			t.block([]string{">", target}, diskWrite)
		}
		return input
	}
}

// isForkBomb spots a function whose whole job is to start itself twice at once.
func isForkBomb(function *syntax.FuncDecl) bool {
	if function.Name == nil || function.Body == nil {
		return false
	}
	const smallBody = 64 // nodes
	nodes, selfCalls, forks := 0, 0, false
	syntax.Walk(function.Body, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Stmt:
			forks = forks || node.Background
		case *syntax.BinaryCmd:
			forks = forks || node.Op == syntax.Pipe
		case *syntax.CallExpr:
			if len(node.Args) == 1 && node.Args[0].Lit() == function.Name.Value {
				selfCalls++
			}
		}
		nodes++
		return nodes < smallBody
	})
	return forks && selfCalls > 1
}
