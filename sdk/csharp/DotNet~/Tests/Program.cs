// Runs the tests, the fuzzer for longer, or the writer of .meta files. scripts/test-csharp lists the commands.

using System;
using System.Diagnostics;
using System.Globalization;
using System.IO;
using System.Linq;

namespace Innkeep.Tests;

internal static class Program
{
    public static string Repository { get; } = Path.GetFullPath(Environment.CurrentDirectory);

    private static int Main(string[] args)
    {
        switch (args)
        {
            case ["meta"]:
                UnityPackage.WriteMetas();
                return 0;
            case ["fuzz", var seconds, .. var seed]:
                Fuzzer.RunFor(Number(seconds), seed.Length > 0 ? Number(seed[0]) : Random.Shared.Next(1 << 30));
                return 0;
            default:
                return RunTests(args.Length > 1 ? args[1] : "");
        }
    }

    private static int Number(string text) => int.Parse(text, CultureInfo.InvariantCulture);

    /// <summary>
    /// A test is a public method of a class whose name ends in Tests. One that takes a transport runs on each.
    /// </summary>
    private static int RunTests(string word)
    {
        var tests =
            from type in typeof(Program).Assembly.GetTypes()
            where type.Name.EndsWith("Tests", StringComparison.Ordinal)
            from method in type.GetMethods()
            where method.IsStatic
            from arguments in method.GetParameters().Length == 0
                ? [[]]
                : new object[][] { [Transport.Tcp], [Transport.WebSocket] }
            let name = $"{type.Name}.{method.Name}({string.Concat(arguments)})"
            where name.Contains(word, StringComparison.OrdinalIgnoreCase)
            select Passes(name, () => method.Invoke(null, arguments));
        var results = tests.ToList();
        Console.WriteLine($"{results.Count(passed => passed)} of {results.Count} passed");
        return results.Count == 0 || results.Contains(false) ? 1 : 0;
    }

    private static bool Passes(string name, Action test)
    {
        var watch = Stopwatch.StartNew();
        try
        {
            test();
            Console.WriteLine($"ok      {name} {watch.ElapsedMilliseconds} ms");
            return true;
        }
        catch (Exception error)
        {
            Console.WriteLine($"FAILED  {name}\n{error.InnerException ?? error}");
            return false;
        }
    }
}
