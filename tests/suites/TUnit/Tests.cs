using TUnit.Core;

namespace Suite;

public static class AssemblyFixture
{
    [Before(HookType.Assembly)] public static void Start() => Probe.StartAssembly();
    [After(HookType.Assembly)] public static void Stop() => Probe.StopAssembly();
}

public class Basics
{
    static int tries;

    [Test] public void Passes() => Probe.Ran(this);
    [Test] public void Asserts() { Probe.Ran(this); Probe.FailOn("failures"); }
    [Test, Skip("not today")] public void Skipped() => Probe.Ran(this);
    [Test, Explicit] public void OnRequest() => Probe.Ran(this);
    [Test, DisplayName("Größe 日本語 🐈")] public void Renamed() => Probe.Ran(this);
    [Test, Category("Fast"), Category("Db")] public void TwoCategories() => Probe.Ran(this);
    [Test, Category("Fast"), Property("Priority", "1")] public void OneCategory() => Probe.Ran(this);
    [Test] public void Prints() { Probe.Ran(this); Console.WriteLine("said by Prints"); }

    [Test, Retry(1)]
    public void RetriesItself()
    {
        Probe.Ran(this);
        if (tries++ == 0)
            Probe.FailOn("own-retry");
    }
}

public class Limits
{
    [Test, Timeout(2000)]
    public async Task TimesOut(CancellationToken token)
    {
        if (Probe.Has("failures"))
            await Task.Delay(Timeout.Infinite, token);
    }
}

[Explicit]
public class OnlyExplicit
{
    [Test] public void Alone() => Probe.Ran(this);
}

public class Rows
{
    public static IEnumerable<Func<Opaque>> OpaqueRows() => [() => new(1), () => new(2), () => new(3)];

    public static IEnumerable<(string, string)> VolatileRows() =>
        Probe.VolatileRows().Select(row => ((string)row[0], (string)row[1]));

    [Test, Arguments(1), Arguments(2), Arguments(3)]
    public void Inline(int row) => Probe.Ran(this, row);

    [Test, Arguments(7), Arguments(7)]
    public void Twins(int row) => Probe.Ran(this, row);

    [Test, MethodDataSource(nameof(OpaqueRows), DeferEnumeration = true)]
    public void Folded(Opaque row)
    {
        Probe.Ran(this, row.Number());
        if (row.Number() == 2)
        {
            Probe.CrashLateOn("row-crash");
            Probe.FailOn("failures");
        }
    }

    [Test, MethodDataSource(nameof(VolatileRows))]
    public void Volatile(string kind, string value)
    {
        Probe.Ran(this, kind);
        if (kind == "guid")
            Probe.FailOn("failures");
    }

    [Test, Arguments("a|b&c=d!e~f"), Arguments("back\\slash"), Arguments("say \"hi\" (twice).")]
    public void Odd(string text) => Probe.Ran(this, text);
}

public class Many
{
    public static IEnumerable<int> ManyRows() => Probe.ManyRows().Select(row => (int)row[0]);

    [Test, MethodDataSource(nameof(ManyRows))]
    public void Case(int row) => Probe.Ran(this, row);
}

public class Outer
{
    [Test] public void Outside() => Probe.Ran(this);

    public class Inner
    {
        [Test] public void Inside() => Probe.Ran(this);
    }
}

public abstract class Base<T>
{
    [Test] public void Inherited() => Probe.Ran(this, typeof(T).Name);
}

[InheritsTests] public class OfInt : Base<int>;

[InheritsTests] public class OfString : Base<string>;

[GenerateGenericTest(typeof(int)), GenerateGenericTest(typeof(string))]
public class Boxes<T>
{
    [Test] public void Holds() => Probe.Ran(this, typeof(T).Name);
}

[Arguments("eu.west"), Arguments("us (east)")]
public class Regions(string region)
{
    [Test] public void Serves() => Probe.Ran(this, region);
}

public class Größe
{
    [Test] public void Mißt() => Probe.Ran(this);
}

public class Orders
{
    public static bool Placed;

    [Test] public void Places() { Probe.Ran(this); Probe.FailOn("dependency"); Placed = true; }
}

public class Refunds
{
    [Test, DependsOn<Orders>(nameof(Orders.Places))]
    public void Returns()
    {
        Probe.Ran(this);
        if (!Orders.Placed)
            throw new InvalidOperationException("nothing was ordered in this process");
    }
}

public class Picking
{
    [Test] public void Picks() => Probe.Ran(this);
}

public abstract class AfterPicking<T>
{
    [Test, DependsOn(typeof(Picking))] public void Packs() => Probe.Ran(this);
}

[InheritsTests] public class Packing : AfterPicking<int>;

public class Fixtures
{
    [Before(HookType.Class)] public static void Start() => Probe.FailOn("class-setup");
    [After(HookType.Class)] public static void Stop() => Probe.FailOn("class-cleanup");

    [Test] public void First() => Probe.Ran(this);
    [Test] public void Second() => Probe.Ran(this);
}

public class Faults
{
    [Test] public void Bystander() => Probe.Ran(this);
    [Test] public void Crashes() { Probe.Ran(this); Probe.CrashOn("crash"); }
    [Test] public void Flakes() { Probe.Ran(this); Probe.FailOn("flake"); }
    [Test] public void Hangs() { Probe.Ran(this); Probe.HangOn("hang"); }
}
