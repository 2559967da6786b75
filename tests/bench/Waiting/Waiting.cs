// Six classes of four tests, which take turns within a process as tests that share a database must.
#if Xunit
using Case = Xunit.FactAttribute;
[assembly: Xunit.CollectionBehavior(Xunit.CollectionBehavior.CollectionPerAssembly)]
#elif MSTest
using Case = Microsoft.VisualStudio.TestTools.UnitTesting.TestMethodAttribute;
using Cases = Microsoft.VisualStudio.TestTools.UnitTesting.TestClassAttribute;
#elif NUnit
using Case = NUnit.Framework.TestAttribute;
#elif TUnit
using Case = TUnit.Core.TestAttribute;
using Cases = TUnit.Core.InheritsTestsAttribute;
[assembly: TUnit.Core.NotInParallel]
#endif

namespace Waiting;

#if Xunit || NUnit
class Cases : Attribute;
#endif

public abstract class Queries
{
    static readonly Npgsql.NpgsqlDataSource Source =
        Npgsql.NpgsqlDataSource.Create(Environment.GetEnvironmentVariable("WAITING_DB")!);

    static async Task Wait()
    {
        await using var command = Source.CreateCommand("select 1 from pg_sleep(0.3)");
        if (await command.ExecuteScalarAsync() is not 1)
            throw new InvalidOperationException("The query gave no row");
    }

    [Case] public Task First() => Wait();
    [Case] public Task Second() => Wait();
    [Case] public Task Third() => Wait();
    [Case] public Task Fourth() => Wait();
}

[Cases] public class A : Queries;
[Cases] public class B : Queries;
[Cases] public class C : Queries;
[Cases] public class D : Queries;
[Cases] public class E : Queries;
[Cases] public class F : Queries;
