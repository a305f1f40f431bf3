# Fills the man page with the program's own help: awk -v program=./lanewise -f manual.awk manual.man

function escape(text) {
  gsub(/\\/, "\\e", text)
  gsub(/-/, "\\-", text)
  return (text ~ /^[.']/ ? "\\&" : "") text
}

# Starts a paragraph of the given kind, unless one is open.
function start(kind) {
  if (open == kind && kind != "option")
    return
  if (open == "example")
    print ".fi"
  if (kind != "")
    print(kind == "option" ? ".TP" : kind == "example" ? ".PP\n.nf" : ".PP")
  open = kind
}

# argp indents an option by 2 or 6 columns, and its description by 29.
function print_option(line,    text) {
  start("option")
  sub(/^ +/, "", line)
  match(line, /^-[^ ]*(, -[^ ]*| -[^ ]*)*/)
  print "\\fB" escape(substr(line, 1, RLENGTH)) "\\fR"
  text = substr(line, RLENGTH + 1)
  sub(/^ +/, "", text)
  if (text != "")
    print escape(text)
}

function print_help_line(line) {
  if (line == "") {
    start("")
  } else if (sub(/^(Usage:|  or: ) /, "", line)) {
    start("example")
    print "\\fB" escape(line) "\\fR"
  } else if (line ~ /^(  |      )-/) {
    print_option(line)
  } else if (open == "option" && sub(/^ +/, "", line)) {
    print escape(line)
  } else {
    start(line ~ /^  / ? "example" : "text")
    print escape(line)
  }
}

function print_command(name,    help, line) {
  print ".SS " name
  help = "LC_ALL=C ARGP_HELP_FMT= " program " " name " --help"
  while ((help | getline line) > 0)
    if (line !~ /^ +(-\?, )?--(help|usage) |^Mandatory or optional|^for any corresponding/)
      print_help_line(line)
  start("")
  close(help)
}

BEGIN {
  (program " --version") | getline version
  help = program " --help"
  while ((help | getline line) > 0)
    if (line ~ /^  [a-z]/ && split(line, words))
      commands[++count] = words[1]
  if (!count)
    exit 1
}

{
  gsub(/@VERSION@/, version)
  if ($0 != "@COMMANDS@")
    print
  else
    for (i = 1; i <= count; i++)
      print_command(commands[i])
}
