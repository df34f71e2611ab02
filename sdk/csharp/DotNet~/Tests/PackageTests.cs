// What Unity needs of the package, as far as that can be checked without Unity.

using System.IO;
using System.Linq;
using System.Text.RegularExpressions;

namespace Innkeep.Tests;

internal static class PackageTests
{
    public static void EveryFileHasAMetaWithItsOwnGuid()
    {
        var paths = UnityPackage.Visible(UnityPackage.Root).ToList();
        var metas = paths.Where(UnityPackage.IsMeta).ToList();
        var wanted = paths.Except(metas).Select(path => $"{path}.meta").ToList();
        Check.That(!wanted.Except(metas).Any(),
            $"run scripts/test-csharp meta, for {string.Join(", ", wanted.Except(metas))}");
        Check.Equal(string.Join(", ", metas.Except(wanted)), "");
        Check.Equal(metas.Select(meta => File.ReadAllLines(meta)[1]).Distinct().Count(), metas.Count);
    }

    public static void UnitySeesNoProjectsOrBuildOutput() =>
        Check.That(UnityPackage.Visible(UnityPackage.Root).All(path => Path.GetExtension(path) is "" or ".cs" or ".meta"
            or ".asmdef" or ".json" or ".md"));

    public static void TheSdkUsesNoReflectionAndOnlyTheStandardLibrary()
    {
        Check.Equal(string.Join(", ", typeof(Client).Assembly.GetReferencedAssemblies().Select(name => name.Name)),
            "netstandard");
        foreach (string path in UnityPackage.Visible(UnityPackage.Root).Where(path => Path.GetExtension(path) == ".cs"))
        {
            Check.That(!Regex.IsMatch(File.ReadAllText(path),
                @"Reflection|Activator|typeof|GetType|Dynamic|\bdynamic\b|Expressions"), $"{path} has no reflection");
        }
    }
}
