# Turns each C# block of the given pages into a method of the class in Manual.cs.
# A fault is reported at its line in the page.

BEGIN { print "using Innkeep;\ninternal partial class Manual {" }
END { print "}" }

inside && /^```/ { inside = 0; print "#line default\n}" }
inside { print ($0 == "using Innkeep;" ? "" : $0) }
/^```csharp/ {
  inside = 1
  printf "async System.Threading.Tasks.Task Sample%d() {\n#line %d \"%s\"\n", ++samples, FNR + 1, FILENAME
}
