package policy

import "strings"

// Toolchain is a folder that holds compilers and interpreters, and no credentials.
type Toolchain struct {
	Folder string // the usual place; may start with "~"
	// Variable, if any, moves the folder. Commands need it set, as their home is not the owner's.
	Variable string
}

// Toolchains are readable in every sandbox, where they exist.
var Toolchains = []Toolchain{
	{"~/.nvm", "NVM_DIR"},
	{"~/.volta", "VOLTA_HOME"},
	{"~/.local/share/fnm", "FNM_DIR"},
	{"~/Library/Application Support/fnm", "FNM_DIR"},
	{"~/.nodenv", "NODENV_ROOT"},
	{"~/.pyenv", "PYENV_ROOT"},
	{"~/.rbenv", "RBENV_ROOT"},
	{"~/.goenv", "GOENV_ROOT"},
	{"~/.rustup", "RUSTUP_HOME"},
	{"~/.asdf", "ASDF_DATA_DIR"},
	{"~/.local/share/mise", "MISE_DATA_DIR"},
	{"~/.sdkman", "SDKMAN_DIR"},
	{"", "JAVA_HOME"},
	{"", "GOROOT"},
	{"", "DOTNET_ROOT"},
	{Folder: "~/.local/share/uv/python"},
	{Folder: "~/.local/share/uv/tools"},
	{Folder: "~/.local/share/pipx/venvs"},
	{Folder: "~/.local/pipx/venvs"},
	{Folder: "~/Library/Application Support/pipx/venvs"},
	{Folder: "~/miniconda3"},
	{Folder: "~/miniforge3"},
	{Folder: "~/anaconda3"},
	{Folder: "~/.rvm"},
	{Folder: "~/.ghcup"},
	{Folder: "~/.nix-profile"},
	{Folder: "/nix/store"},
	{Folder: "/gnu/store"},
	{Folder: "/home/linuxbrew/.linuxbrew/Cellar"},
	{Folder: "/home/linuxbrew/.linuxbrew/lib"},
	{Folder: "/home/linuxbrew/.linuxbrew/opt"},
	{Folder: "/opt"},
	{Folder: "/snap"},
	{Folder: "/sys"},
	{Folder: "/Library/Developer"},
	{Folder: "/Library/Frameworks"},
	{Folder: "/Library/Java"},
	{Folder: "/Library/Perl"},
	{Folder: "/Library/Ruby"},
	{Folder: "~/Library/Java/JavaVirtualMachines"},
}

// SystemFolders are readable in every sandbox without being asked for.
func (s System) SystemFolders() []string {
	if s == MacOS {
		return []string{"/bin", "/sbin", "/usr", "/private/etc", "/System/Library", "/Applications"}
	}
	return []string{"/bin", "/sbin", "/lib", "/lib64", "/usr", "/etc"}
}

// SystemSecrets lie in the system folders, where an owner who is root could read them.
var SystemSecrets = []string{"/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/gshadow-", "/etc/ssh", "/etc/ssl/private"}

func toolchainVariables() []string {
	var names []string
	for _, toolchain := range Toolchains {
		names = append(names, toolchain.Variable)
	}
	return names
}

// ProgramFiles returns what must be readable for the program at path to run:
// the file, or the node_modules that it loads its code from.
func ProgramFiles(path string) string {
	if before, _, found := strings.Cut(path, "/node_modules/"); found {
		return before + "/node_modules"
	}
	return path
}
